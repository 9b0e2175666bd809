"""Translate the multi-line errors of Hydra, OmegaConf and YAML into one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import GrammarParseError, InterpolationResolutionError, OmegaConfBaseException
from yaml import YAMLError

from sopa.errors import SopaError

MISSING_HEADER = 'must have "# @package _global_" as its first line, or it sets nothing.'


@contextmanager
def translate_config_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        options = f" Choose from {', '.join(error.options)}." if error.options else ""
        raise SopaError(f"There is no {group or 'config'} {option!r}.{options}") from error
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        raise SopaError(_summarize_error(error)) from error


def _summarize_error(error: BaseException) -> str:
    if isinstance(error, YAMLError | OverrideParseException):
        return " ".join(str(error).split("See https")[0].split())
    cause = error.__cause__ or error.__context__
    line = str(error).strip().partition("\n")[0].rstrip(".")
    if isinstance(error, GrammarParseError | InterpolationResolutionError):
        return f"{error.full_key}: {line}. ${{...}} refers to a setting; write \\${{ for the text."
    if isinstance(error, HydraException) and isinstance(cause, OmegaConfBaseException):
        return f"{line}: {_summarize_error(cause)}".lstrip(": ")
    return f"{line}."
