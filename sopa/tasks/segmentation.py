"""Segmentation: `dokumenty` to `dokument @@y`. A row's `lemma` column holds the morphs."""

from sopa.tasks.base import CHARACTERS, MORPHS, Field, Task

TASK = Task(
    "segmentation",
    source=Field(("form",), CHARACTERS),
    target=Field(("lemma",), MORPHS),
    metrics=("accuracy", "any_valid", "morpheme_f1"),
)
