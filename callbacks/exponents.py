"""Fit and store the exponent model of a run, so that `gloss` and `explain` need not fit it."""

from pathlib import Path

from sopa.data.dataset import Dataset
from sopa.nn.network import Network


def write_exponents(directory: Path, network: Network, dataset: Dataset) -> None:
    """Write `exponents.json` if `network` predicts tags, and otherwise do nothing."""
    if "tags" not in network.task.target.columns:
        return
    from sopa.grammar.glossing import get_notation
    from sopa.grammar.model import fit_exponent_model
    from sopa.grammar.storage import save_exponent_model

    save_exponent_model(fit_exponent_model(dataset.train, get_notation(network)), directory)
