"""Configure the W&B client and format its errors."""

import os
import re
from pathlib import Path

# The client exposes only the text of its Go core's errors, without a status code.
_ERROR_MESSAGES = {
    "Unauthorized|error 401|not logged in": "the API key was rejected (`wandb login --relogin`)",
    "Forbidden|error 403": "the API key has no access to this entity or project",
    "Too Many Requests|HTTP 429": "the rate limit was exceeded",
    r"HTTP 5\d\d|deadline exceeded|dial tcp|imed out|not respond": "the server is unreachable",
}


def build_client_environment(client_directory: Path) -> dict[str, str]:
    """Return the environment variables for settings that the client has no arguments for."""
    return {
        # Logs, staged files and checksums would otherwise accumulate in the home directory.
        "WANDB_CACHE_DIR": str(client_directory / "cache"),
        "WANDB_DATA_DIR": str(client_directory / "cache"),
        "WANDB_SILENT": "true",
        "WANDB_ERROR_REPORTING": os.environ.get("WANDB_ERROR_REPORTING", "false"),
    }


def get_offline_reason() -> str | None:
    """Return why the client must stay offline, or None. Make no network request."""
    import wandb

    mode = wandb.setup().settings.mode
    if mode in ("offline", "dryrun", "disabled"):
        return f"the W&B mode is {mode}: unset WANDB_MODE, or run `wandb online`"
    if not wandb.login(prompt=False, verify=False):
        return "you are not logged in: run `wandb login`, or set WANDB_API_KEY"
    return None


def format_error(error: BaseException) -> str:
    """Format a client exception as a one-line clause."""
    text = " ".join(str(error).split())
    for pattern, message in _ERROR_MESSAGES.items():
        if re.search(pattern, text):
            return message
    return text[:300].rstrip(".") or type(error).__name__
