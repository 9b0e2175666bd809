"""Language metadata: name, family and pinned releases."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

RELEASES = ("current", "paper")


@dataclass(frozen=True)
class Release:
    """A commit of a UniMorph repository, and the git blob hash of each data file in it."""

    commit: str
    files: dict[str, str]


@dataclass(frozen=True)
class Language:
    """Language metadata. Only `code` is set, except for the paper's 29 languages and the demos."""

    code: str
    name: str = ""
    family: str = ""
    genus: str = ""
    releases: dict[str, Release] = field(default_factory=dict)
    paper_rows: int = 0


DEMOS = {"demo_hun": "hun", "demo_eng": "eng"}
"""Maps each generated language's code to the code of the language that it models."""


@cache
def load_paper_languages() -> dict[str, Language]:
    """Return the paper's languages by code, in the order of its Table 1."""
    text = files("sopa.data").joinpath("languages.toml").read_text(encoding="utf-8")
    return {
        code: Language(
            code,
            entry["name"],
            entry["family"],
            entry["genus"],
            {name: Release(**entry.get(name, entry["paper"])) for name in RELEASES},
            entry["rows"],
        )
        for code, entry in tomllib.loads(text).items()
    }


def get_language(code: str) -> Language:
    """Return the metadata for `code`; an unknown code gets empty metadata."""
    if code in DEMOS:
        base_language = load_paper_languages()[DEMOS[code]]
        return Language(code, base_language.name, base_language.family, base_language.genus)
    return load_paper_languages().get(code, Language(code))
