"""Isolate the data tests from the network and the user's cache."""

from tests.support.download_fixtures import loopback, server, unimorph  # noqa: F401
