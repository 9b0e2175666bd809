"""Save and load model files: atomic, versioned, checksummed, and without code execution."""

import io
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from sopa.data.orthography import Orthography
from sopa.data.symbols import Notation
from sopa.errors import SopaError
from sopa.files import write_bytes
from sopa.nn.ensemble import Ensemble, list_members
from sopa.nn.network import Network
from sopa.nn.seq2seq import Seq2Seq
from sopa.nn.vocabulary import Vocabulary
from sopa.runs import PREDICTIONS

FORMAT_VERSION = 2
"""The highest format that loads. Format 2 adds decoders, notations, features and ensembles."""
SEQ2SEQ = "seq2seq model"


def save_record(path: Path, kind: str, content: dict[str, Any], format_version: int = 1) -> None:
    """Save tensors and plain data as a file of this `kind`, in the lowest format that fits it."""
    # Serialize to a buffer first, because torch reports a full disk as an obscure RuntimeError.
    buffer = io.BytesIO()
    torch.save({"kind": kind, "format_version": format_version, "content": content}, buffer)
    write_bytes(path, buffer.getvalue())


def load_record(path: Path, kind: str) -> dict[str, Any]:
    """Load and validate the content that `save_record` saved as this `kind`."""
    if not path.is_file():
        raise SopaError(f"{path} is missing.")
    with path.open("rb") as file:
        try:
            # torch does not verify the checksums that it writes.
            if corrupt_member := zipfile.ZipFile(file).testzip():
                raise zipfile.BadZipFile(corrupt_member)
            file.seek(0)
            record = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # A corrupt file can raise almost any exception type.
            raise SopaError(f"{path} is truncated, damaged or not a sopa-morph {kind}.") from error
    if not isinstance(record, dict) or not isinstance(record.get("format_version"), int):
        raise SopaError(f"{path} is not a sopa-morph {kind}.")
    if record.get("kind") != kind:
        raise SopaError(f"{path} is a {record.get('kind')}, not a {kind}.")
    if record["format_version"] > FORMAT_VERSION:
        raise SopaError(f"{path} has format {record['format_version']}; upgrade sopa-morph.")
    return record["content"]


def get_model_state(network: Network) -> dict[str, Any]:
    """Return the tensors and plain data from which `restore_model` rebuilds `network`."""
    return {
        "task": network.task.name,
        "source": [network.source.symbols, network.source.longest],
        "target": [network.target.symbols, network.target.longest],
        "features": network.features.symbols,
        "member_count": len(list_members(network)),
        "architecture": network.architecture,
        "notation": network.notation._asdict(),
        "orthography": asdict(network.orthography),
        "weights": {name: tensor.cpu() for name, tensor in network.state_dict().items()},
    }


def restore_model(state: dict[str, Any]) -> Network:
    source, target = Vocabulary(*state["source"]), Vocabulary(*state["target"])
    options = state["architecture"] | {
        "features": Vocabulary(state.get("features", ())),
        "notation": Notation(**state.get("notation", {})),
        "orthography": Orthography(**state.get("orthography", {})),
    }
    # Loading a model must not change the caller's random state.
    with torch.random.fork_rng(devices=[]):
        members = [
            Seq2Seq(state["task"], source, target, **options)
            for _ in range(state.get("member_count", 1))
        ]
    network = Ensemble(members) if len(members) > 1 else members[0]
    network.load_state_dict(
        {name: torch.as_tensor(item) for name, item in state["weights"].items()}
    )
    return network


def save_model(network: Network, path: Path) -> None:
    save_record(path, SEQ2SEQ, get_model_state(network), FORMAT_VERSION)


def load_model(path: Path) -> Network:
    """Load the network from a model file, on the CPU and in evaluation mode."""
    content = load_record(path, SEQ2SEQ)
    try:
        network = restore_model(content)
    except (LookupError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise SopaError(f"{path} is damaged: its weights do not match its architecture.") from error
    if "orthography" not in content:
        network.orthography = _estimate_orthography(network, path.with_name(PREDICTIONS))
    return network.eval()


def _estimate_orthography(network: Network, predictions_path: Path) -> Orthography:
    """Measure a run's test words, for a model file that predates the training statistics."""
    try:
        lines = predictions_path.read_text("utf-8").split("\n")[1:]
    except (OSError, UnicodeError):
        return Orthography()
    # Skipping words with unseen letters also skips the file of a run in another script.
    alphabet = frozenset(network.source.symbols)
    rows = [
        cells
        for line in lines
        if len(cells := line.split("\t")) > 2 and cells[1] and alphabet.issuperset(cells[1])
    ]
    return network.task.measure_orthography([row[1] for row in rows], [row[2] for row in rows])
