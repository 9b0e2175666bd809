"""Validate the `tracking` settings without importing W&B."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from sopa.errors import SopaError

MODES = ("online", "auto", "offline", "disabled")
"""From the least to the most restrictive."""

DEFAULT_PROJECT = "sopa-morph"
MAX_TIMEOUT = 86_400

_ENVIRONMENT_MODES = {"offline": "offline", "dryrun": "offline", "disabled": "disabled"}

# Excludes the characters that wandb.Settings rejects in a project name, and control characters.
_NAME_PATTERN = re.compile(r"[^/\\#?%:\x00-\x1f]{1,128}")


@dataclass(frozen=True)
class TrackingOptions:
    """The W&B mode, the destination, and the upload timeout in seconds."""

    mode: str = "auto"
    project: str = DEFAULT_PROJECT
    entity: str | None = None
    timeout: float = 30

    @classmethod
    def parse(cls, settings: Mapping[str, Any]) -> Self:
        """Validate `settings`, with defaults from W&B's environment variables."""
        valid_names = [field.name for field in fields(cls)]
        # Omit the value from the message: it may be an API key.
        if unknown_names := [name for name in settings if name not in valid_names]:
            raise SopaError(
                f"Unknown setting tracking.{unknown_names[0]}; expected {', '.join(valid_names)}. "
                "Provide an API key with `wandb login` or WANDB_API_KEY."
            )
        mode = settings.get("mode", cls.mode)
        if mode not in MODES:
            raise SopaError(f"tracking.mode must be one of {', '.join(MODES)}, got {mode!r}.")
        timeout = settings.get("timeout", cls.timeout)
        if type(timeout) not in (int, float) or not 0 < timeout <= MAX_TIMEOUT:
            raise SopaError(
                f"tracking.timeout must be in (0, {MAX_TIMEOUT}] seconds, got {timeout!r}."
            )
        environment_mode = os.environ.get("WANDB_MODE", "").strip().lower()
        mode = restrict_mode(mode, _ENVIRONMENT_MODES.get(environment_mode, mode))
        project = _resolve_name("project", settings) or DEFAULT_PROJECT
        return cls(mode, project, _resolve_name("entity", settings), timeout)


def restrict_mode(mode: str, other_mode: str) -> str:
    """Return the more restrictive of two modes."""
    return max(mode, other_mode, key=MODES.index)


def get_base_url() -> str:
    """Return `WANDB_BASE_URL` without credentials; empty for the client's default server."""
    return re.sub(r"//[^/]*@", "//", os.environ.get("WANDB_BASE_URL", "")).rstrip("/")


def _resolve_name(key: str, settings: Mapping[str, Any]) -> str | None:
    name = settings.get(key)
    if name is None:
        name = os.environ.get(f"WANDB_{key.upper()}") or None
    if name is None:
        return None
    if not _NAME_PATTERN.fullmatch(str(name)):
        raise SopaError(
            f"Invalid W&B {key} {name!r}: expected 1 to 128 characters, none of / \\ # ? % :"
        )
    return str(name)


def split_project(path: str) -> dict[str, str]:
    """Parse `ENTITY/PROJECT` or `PROJECT` into tracking settings."""
    parts = str(path).strip().strip("/").split("/")
    if len(parts) > 2:
        raise SopaError(f"Invalid W&B project {path!r}: expected ENTITY/PROJECT or PROJECT.")
    return dict(zip(("project", "entity"), reversed(parts), strict=False))
