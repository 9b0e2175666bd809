"""Map a value of `lang` to a UniMorph repository and the files in it."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class FileSelection:
    repository: str
    file_names: list[str] = field(default_factory=list)
    """Empty if the repository is expected to have one file with the name of `lang`."""
    alternatives: list[str] = field(default_factory=list)
    """The values of `lang` that select other data of the same language."""


@cache
def _load_repositories() -> dict[str, Any]:
    return tomllib.loads(files("sopa.data").joinpath("repositories.toml").read_text("utf-8"))


def select_files(lang: str) -> FileSelection | None:
    """Return the files for a code or a file name such as `krl-uhta`; None if `lang` is neither."""
    code = re.split("[-_]", lang)[0]
    entry = _load_repositories().get(code)
    if entry is None:
        return FileSelection(code) if re.fullmatch("[a-z]{3}", code) else None
    names = [*entry["files"], *entry.get("others", [])]
    return FileSelection(code, entry["files"].get(lang, []), names[1:] if lang == code else [])
