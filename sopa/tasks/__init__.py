"""The tasks. Each module defines `TASK`, and has a config file of its name in `conf/task`."""

from sopa.registry import Registry
from sopa.tasks.base import Task

TASKS = Registry[Task](__name__, "TASK", first=("lemma", "copy", "analysis", "inflection", "parse"))
