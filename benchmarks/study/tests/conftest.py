"""The synthetic runs that the study's tests share with the analysis tests."""

from tests.support.study_fixtures import write_sweep  # noqa: F401
