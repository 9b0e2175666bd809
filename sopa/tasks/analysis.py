"""Morphological analysis: `ablakban` to `N;IN+ESS;SG`."""

from sopa.tasks.base import CHARACTERS, TAGS, Field, Task

TASK = Task(
    "analysis",
    source=Field(("form",), CHARACTERS),
    target=Field(("tags",), TAGS),
    metrics=("accuracy", "any_valid", "tag_f1"),
)
