"""Inflection: `ablak` and `N;IN+ESS;SG` to `ablakban`."""

from sopa.tasks.base import CHARACTERS, TAGS, Field, Task

TASK = Task(
    "inflection",
    source=Field(("lemma", "tags"), CHARACTERS, TAGS),
    target=Field(("form",), CHARACTERS),
    metrics=("accuracy", "any_valid", "cer"),
)
