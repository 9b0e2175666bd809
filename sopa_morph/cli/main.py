"""Pick the command, import only that one, and show user errors as one line."""

import os
import sys
from importlib import import_module

from sopa import __version__
from sopa.data.text import escape_control_characters
from sopa.errors import SopaError

COMMANDS = {
    "train": "Train one model, or a sweep with -m (Hydra overrides)",
    "analyze": "Compare the runs of a sweep and draw the figures (Hydra overrides)",
    "data": "Show the statistics of UniMorph languages; download what is missing",
    "predict": "Predict lemmas or tags with a trained run",
    "inflect": "Inflect lemmas, or print a lemma's whole paradigm",
    "gloss": "Print interlinear glosses of words",
    "grammar": "Tabulate the affixes of a language and their conditions",
    "evaluate": "Score a run on a data file, beside a rule baseline",
    "compare": "Test whether one run, or set of seeds, is better than another",
    "explain": "Show which subwords produced a prediction",
    "patterns": "List and draw the patterns that a run has learned",
    "audit": "Rank the rows of a data file whose labels look wrong",
    "upload": "Send finished runs to W&B",
    "dashboard": "Create the W&B dashboard",
    "tag": "Tag running text, and combine taggers",
}


def _usage() -> str:
    rows = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
    return f"Usage: sopa-morph COMMAND [ARGUMENTS]\n\n{rows}\n\nEach command has --help."


def _run(arguments: list[str]) -> None:
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help"):
        print(_usage())
    elif name == "--version":
        print(__version__)
    elif name in COMMANDS:
        import_module(f"sopa_morph.cli.{name}").main(arguments[1:])
    else:
        raise SopaError(f"No command {name!r}. The commands are {', '.join(COMMANDS)}.")


def main(arguments: list[str] | None = None) -> None:
    """Run `sopa-morph` with these arguments, by default the process's own."""
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        # The reader, such as `head`, has left; keep the flush at exit from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (SopaError, OSError) as error:
        print(f"Error: {escape_control_characters(str(error))}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
