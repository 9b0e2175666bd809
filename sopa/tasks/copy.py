"""Copying, the control that needs no morphology: `ablakban` to `ablakban`."""

from sopa.tasks.base import CHARACTERS, Field, Task

TASK = Task(
    "copy",
    source=Field(("form",), CHARACTERS),
    target=Field(("form",), CHARACTERS),
    metrics=("accuracy", "any_valid", "cer"),
)
