"""Control what a training process imports."""

import atexit
import gc
import sys
from importlib import import_module
from importlib.metadata import Distribution, DistributionFinder, PackageNotFoundError
from pathlib import Path

UNUSED_PACKAGES = ("matplotlib", "scipy", "triton")
"""torchmetrics would import the first two, for plots and audio, and torch the third, to compile."""


class _BlockingFinder(DistributionFinder):
    """An import hook under which `UNUSED_PACKAGES` appear not to be installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in UNUSED_PACKAGES:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def find_distributions(
        self, context: DistributionFinder.Context | None = None
    ) -> list[Distribution]:
        if context and context.name in UNUSED_PACKAGES:
            raise PackageNotFoundError(context.name)
        return []


def prioritize_project_packages() -> None:
    """Make `models` and `callbacks` this project's, though the user may have modules so named."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))


def import_lightning() -> None:
    """Import Lightning once. `UNUSED_PACKAGES` can be imported again afterwards."""
    if "pytorch_lightning" in sys.modules:
        return
    # The import creates a million permanent objects, which every collection would traverse.
    gc.disable()
    sys.meta_path.insert(0, finder := _BlockingFinder())
    try:
        import_module("pytorch_lightning")
        gc.freeze()
        atexit.register(gc.unfreeze)
    finally:
        sys.meta_path.remove(finder)
        gc.enable()
