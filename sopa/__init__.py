"""Neural models of morphology that report which subwords they use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sopa.errors import SopaError

if TYPE_CHECKING:
    from sopa.api import Explanation, Model, load
    from sopa.inference.prediction import Prediction
    from sopa.nn.patterns import SoftPatterns

__version__ = "0.2.0"

__all__ = ["Explanation", "Model", "Prediction", "SoftPatterns", "SopaError", "load"]

# Imported lazily, so that commands that do not need torch never import it.
_LAZY_IMPORTS = {
    "Explanation": "sopa.api",
    "Model": "sopa.api",
    "load": "sopa.api",
    "Prediction": "sopa.inference.prediction",
    "SoftPatterns": "sopa.nn.patterns",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_IMPORTS:
        raise AttributeError(f"module 'sopa' has no attribute {name!r}")
    return getattr(import_module(_LAZY_IMPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
