"""The entries of the generated demo languages, with their affix spans."""

from sopa.data.demo import demo_entries

__all__ = ["demo_entries"]
