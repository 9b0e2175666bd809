"""Lemmatization: `ablakban` to `ablak`."""

from sopa.tasks.base import CHARACTERS, Field, Task

TASK = Task(
    "lemma",
    source=Field(("form",), CHARACTERS),
    target=Field(("lemma",), CHARACTERS),
    metrics=("accuracy", "any_valid", "cer"),
)
