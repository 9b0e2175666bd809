"""The encoders. Each module defines `ENCODER`, and has a config file in `conf/encoder`."""

from sopa.nn.encoders.base import Encoder
from sopa.registry import Registry

ENCODERS = Registry[type[Encoder]](__name__, "ENCODER")
