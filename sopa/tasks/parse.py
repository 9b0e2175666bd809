"""Parsing: `ablakban` to `ablak` and `N;IN+ESS;SG`, as one hypothesis."""

from sopa.tasks.base import CHARACTERS, TAGS, Field, Task

TASK = Task(
    "parse",
    source=Field(("form",), CHARACTERS),
    target=Field(("lemma", "tags"), CHARACTERS, TAGS),
    metrics=("accuracy", "any_valid", "lemma_accuracy", "tag_f1"),
)
