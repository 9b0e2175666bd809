"""The decoders. Each module defines `DECODER`, and has a config file in `conf/decoder`."""

from sopa.nn.decoders.base import Decoder
from sopa.registry import Registry

DECODERS = Registry[type[Decoder]](__name__, "DECODER")
