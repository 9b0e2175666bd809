"""Store an exponent model in a run directory as JSON, and load or refit it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sopa.errors import SopaError
from sopa.files import write_text
from sopa.grammar import affixes, lattice
from sopa.grammar.affixes import AffixModel
from sopa.grammar.joining import Joiner
from sopa.grammar.labelling import Labeller
from sopa.grammar.model import ExponentModel, fit_exponent_model
from sopa.grammar.phonology import SymbolCodec
from sopa.grammar.segmenter import Morph, Segmenter
from sopa.grammar.stems import Rule

EXPONENTS = "exponents.json"
FORMAT_VERSION = 1


def save_exponent_model(model: ExponentModel, run_directory: Path) -> None:
    labeller = model.labeller
    content = {
        "format_version": FORMAT_VERSION,
        "notation": model.codec.notation,
        "phonemes": model.codec.phonemes,
        "vowels": model.vowels,
        "units": model.segmenter.units,
        "left": _serialize_side(model.segmenter.left),
        "right": _serialize_side(model.segmenter.right),
        "bound_pairs": sorted(labeller.joiner.bound_pairs),
        "linkers": sorted(labeller.joiner.linkers),
        "remnants": sorted(labeller.joiner.remnants),
        "substitute_units": sorted(labeller.substitute_units.items()),
        "implied_units": sorted(labeller.implied_units.items()),
        "infixes": labeller.infixes,
        "stem_change_units": sorted(labeller.stem_change_units),
        "repeated_units": sorted(labeller.repeated_units),
        "obligatory_units": sorted(model.obligatory_units),
        "bundles": sorted(model.bundles),
        "lemmas": sorted(model.lemmas),
        "stem_change_share": model.stem_change_share,
    }
    write_text(run_directory / EXPONENTS, json.dumps(content, separators=(",", ":")))


def _serialize_side(side: AffixModel) -> dict[str, Any]:
    # Most pairs of units never occur together, and keep the default weight.
    cells = np.argwhere(side.transitions != _build_default_transitions(side.transitions.shape[1]))
    return {
        "morphs": side.morphs,
        "entry_morphs": side.entry_morphs.tolist(),
        "entry_states": side.entry_states.tolist(),
        "emissions": side.emissions.tolist(),
        "transition_cells": cells.tolist(),
        "transition_weights": side.transitions[tuple(cells.T)].tolist(),
        "rules": [[*key, probability] for key, probability in side.rules.items()],
    }


def _build_default_transitions(state_count: int) -> np.ndarray:
    zeros = np.zeros((2, state_count, state_count))
    return affixes.estimate_transitions(zeros, zeros)


def _deserialize_side(content: dict[str, Any], vowels: str, unit_count: int) -> AffixModel:
    state_count = lattice.RESERVED_STATE_COUNT + unit_count
    transitions = _build_default_transitions(state_count)
    cells = np.array(content["transition_cells"], np.int64).reshape(-1, 3)
    transitions[tuple(cells.T)] = content["transition_weights"]
    morphs, states = (np.array(content[f"entry_{key}"], np.int64) for key in ("morphs", "states"))
    shape = len(states), affixes.count_contexts(vowels)
    emissions = np.array(content["emissions"], float).reshape(shape)
    # The kernels do not check their indices.
    if not (
        morphs.shape == states.shape == shape[:1]
        and np.all((states >= lattice.AUXILIARY) & (states < state_count))
        and np.all(np.diff(morphs) >= 0)
        and all(np.all(np.isfinite(array) & (array >= 0)) for array in (emissions, transitions))
        and np.all(transitions[:, :, lattice.BOUNDARY] > 0)
    ):
        raise ValueError("an index or a weight is out of range")
    rules = {(name, Rule(*rule)): float(value) for name, rule, value in content["rules"]}
    if not all(0 < value <= 1 for value in rules.values()):
        raise ValueError("a rule's probability is out of range")
    return AffixModel(vowels, content["morphs"], morphs, states, emissions, transitions, rules)


def _deserialize_model(content: dict[str, Any]) -> ExponentModel:
    def read_morph(text: str, kind: str, units: list[str]) -> Morph:
        return Morph(text, kind, tuple(units))

    vowels, units = content["vowels"], content["units"]
    left, right = (_deserialize_side(content[key], vowels, len(units)) for key in ("left", "right"))
    return ExponentModel(
        SymbolCodec(content["notation"], content["phonemes"]),
        vowels,
        Segmenter(units, left, right),
        Labeller(
            Joiner(
                {read_morph(*morph) for morph in content["linkers"]},
                {read_morph(*morph) for morph in content["remnants"]},
                {(read_morph(*one), read_morph(*other)) for one, other in content["bound_pairs"]},
            ),
            {read_morph(*morph): tuple(names) for morph, names in content["implied_units"]},
            {read_morph(*morph): tuple(names) for morph, names in content["substitute_units"]},
            {infix: tuple(names) for infix, names in content["infixes"].items()},
            set(content["stem_change_units"]),
            set(content["repeated_units"]),
        ),
        set(content["obligatory_units"]),
        set(content["bundles"]),
        set(content["lemmas"]),
        float(content["stem_change_share"]),
    )


def load_exponent_model(run_directory: Path) -> ExponentModel:
    """Return the run's stored model, or else fit one to its training rows. Nothing is written."""
    path = run_directory / EXPONENTS
    if not path.is_file():
        rows, notation = read_run_rows(run_directory)
        return fit_exponent_model(rows, notation)
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise SopaError(f"{path} has format {version}; upgrade sopa-morph to read it.")
        return _deserialize_model(content)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise SopaError(
            f"{path} is damaged ({type(error).__name__}: {error}). Delete it, and the model is "
            "fitted to the run's training rows."
        ) from error


def read_run_rows(run_directory: Path) -> tuple[list[Any], str]:
    """Return a run's training rows, and their notation as a value of `data.symbols`."""
    import yaml

    from sopa import runs
    from sopa.inference.training_rows import read_training_rows

    rows = read_training_rows(run_directory)
    if not any(row.tags for row in rows):
        raise SopaError(f"The training rows of {run_directory} have no tags, so no exponents.")
    try:
        config = yaml.safe_load((run_directory / runs.CONFIG).read_bytes())
        notation = config["data"].get("symbols", "characters")
    except (OSError, yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise SopaError(f"{run_directory / runs.CONFIG} is missing or invalid.") from None
    return rows, notation
