"""Run identity: which settings and data count as the same run."""

import hashlib
import json
from typing import Any

TRAINING_REVISION = 1
"""Increment whenever training gives other results for the same settings and data."""

BACKWARD_COMPATIBLE_VALUES: dict[str, Any] = {
    "training_revision": 1,
    "data.holdout": "proportional",
    "data.symbols": "characters",
    "data.tag_format": "unimorph",
    "data.kind": "paradigms",
    "ensemble": 1,
    "optimizer.schedule_epochs": 0,
    "optimizer.beta2": 0.999,
    "augmentation": {"rate": 0, "repeats": 1},
    "decoder": {"name": "attention"},
}
"""For each key added since format 1, the value that reproduces the behaviour before it.

A key at this value is omitted from the hash, so adding a setting does not rename existing runs.
"""

COMPONENT_IDS = {
    "callbacks.stopping.PlateauStopping": "callbacks.stopping.StopWhenBothStall",
    "callbacks.decay.PlateauDecay": "callbacks.decay.DecayOnPlateau",
}
"""Maps the current import path of each built-in `_target_` to its permanent identifier.

Moving a class changes its key here, never its value. A user's own class is identified by its path.
"""

# The directory name holds the first three. The data is identified by its content, not its location.
_EXCLUDED_KEYS = {
    *("lang", "task", "seed", "out", "sweep", "tracking", "trainer.accelerator"),
    *("data.path", "data.encoding", "data.columns", "data.sheet"),
    *("data.dev_path", "data.test_path", "search", "automatic"),
}


def hash_json(value: Any) -> str:
    """Return a SHA-256 of JSON-serializable data that is the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def select_identity_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that affect the result of a run, in canonical form."""
    return _canonicalize_section(config | {"training_revision": TRAINING_REVISION}, "")


def compute_variant(config: dict[str, Any], data_hash: str | None) -> str:
    """Return the hash that names the run directory."""
    return hash_json([select_identity_settings(config), data_hash])[:8]


def _canonicalize_section(section: dict[str, Any], prefix: str) -> dict[str, Any]:
    canonical: dict[str, Any] = {}
    for key, value in section.items():
        path = f"{prefix}{key}"
        if path in _EXCLUDED_KEYS or (path, value) in BACKWARD_COMPATIBLE_VALUES.items():
            continue
        if isinstance(value, dict):
            value = _canonicalize_section(value, f"{path}.")
        elif isinstance(value, float) and value.is_integer():
            value = int(value)  # lr=1 and lr=1.0 are the same run.
        elif key == "_target_":
            value = COMPONENT_IDS.get(value, value)
        canonical[str(key)] = value
    return canonical
