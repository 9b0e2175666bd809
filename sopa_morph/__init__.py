"""The sopa-morph application. `sopa_morph.train` is `sopa-morph train` as a function."""

from sopa_morph.api import train

__all__ = ["train"]
