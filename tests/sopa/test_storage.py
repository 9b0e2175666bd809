import pytest
import torch

from sopa.errors import SopaError
from sopa.storage import SEQ2SEQ, load_model, save_model, save_record
from tests.support.networks import make_network


@pytest.mark.parametrize("task", ["lemma", "analysis"])
@pytest.mark.parametrize("kind", ["sopa", "bilstm", "transformer", "paper"])
def test_loaded_model_matches_saved_model(kind, task, tmp_path):
    network, path = make_network(kind, task), tmp_path / "model.pt"
    save_model(network, path)
    rng_state = torch.get_rng_state()
    loaded = load_model(path)
    assert torch.equal(torch.get_rng_state(), rng_state)
    inputs = *network.source.encode(["ablak"]), network.target.encode([[]])[0]
    assert torch.equal(loaded(*inputs), network(*inputs))
    assert torch.load(path, weights_only=True)["format_version"] == 2


class FileCreatingPayload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def flip_weight_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("corrupt_file", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:-99]), "truncated"),
        (flip_weight_bit, "damaged"),
        (lambda path: torch.save({"weight": torch.ones(2)}, path), "not a sopa-morph"),
        (
            lambda path: torch.save(FileCreatingPayload(path.with_name("ran")), path),
            "not a sopa-morph",
        ),
        (lambda path: save_record(path, "tagger", {}), "is a tagger"),
        (lambda path: save_record(path, SEQ2SEQ, {}), "do not match"),
        (lambda path: torch.save({"kind": SEQ2SEQ, "format_version": 99}, path), "upgrade"),
    ],
)
def test_invalid_model_file_raises_error(corrupt_file, message, tmp_path):
    path = tmp_path / "model.pt"
    save_model(make_network("sopa"), path)
    corrupt_file(path)
    with pytest.raises(SopaError, match=message):
        load_model(path)
    assert not path.with_name("ran").exists()
