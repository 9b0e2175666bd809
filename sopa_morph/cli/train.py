"""`sopa-morph train`: one run, or a sweep, from Hydra overrides."""

import argparse
import atexit
import os
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

import yaml

from sopa.errors import SopaError
from sopa_morph.config.composer import ConfigComposer
from sopa_morph.config.launcher import parse_launcher
from sopa_morph.sweep.resources import SINGLE_THREAD_ENVIRONMENT
from sopa_morph.training.signals import HANGUP, Interrupted, handle_signals

EXAMPLES = """examples:
  sopa-morph train lang=demo_hun task=lemma
  sopa-morph train -m lang=hun,eng task=lemma,copy,analysis
  sopa-morph train -m lang=hun encoder=sopa,bilstm seed=0,1,2 out=multirun/seeds
  sopa-morph train lang=NAME data.path=FILE
  sopa-morph train lang=hun task=inflection ensemble=5
  sopa-morph train lang=hun 'optimizer.lr=tag(log,interval(0.001,0.02))' search.trials=20
  sopa-morph train -m 'lang=glob(*,exclude=demo_*)' experiment=paper hydra/launcher=slurm

The same command again skips the finished runs and resumes the others."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SopaError(f"{message}. Settings are written key=value; see --help.")


def _build_parser() -> _Parser:
    parser = _Parser(
        prog="sopa-morph train",
        description="Train one model, or with -m every combination of the listed values.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b,c values")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra"], help="only print the settings")
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("-cd", "--config-dir", type=Path, help="a directory of your own configs")
    parser.add_argument("-h", "--help", action="store_true", help="show this and every setting")
    return parser


def main(arguments: list[str]) -> None:
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    try:
        with handle_signals(signal.SIGINT, signal.SIGTERM, *HANGUP):
            _run_command(arguments)
    except Interrupted as interruption:
        with suppress(OSError):
            print(f"{interruption}. The same command resumes from the last epoch.", file=sys.stderr)
        sys.exit(interruption.exit_status)
    finally:
        # Registered last, so it runs first: Ctrl-C in a library's exit handler prints a traceback.
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)


def _run_command(arguments: list[str]) -> None:
    parser = _build_parser()
    options = parser.parse_intermixed_args(arguments)
    composer = ConfigComposer("train", options.config_dir)
    job_overrides = composer.expand_jobs(options.overrides, options.multirun)
    if options.help:
        print(f"{parser.format_help()}\n{_format_groups(composer)}\nsettings:")
    if options.help or options.cfg:
        if options.cfg == "hydra":
            configs = [asdict(parse_launcher(composer.compose_hydra(job_overrides[0])))]
        else:
            configs = list(map(composer.describe_job, job_overrides))
        print(yaml.safe_dump_all(configs, allow_unicode=True, sort_keys=False), end="")
        return

    # These import Polars, which reads its thread count from the environment at that point.
    from sopa_morph.sweep.display import Display
    from sopa_morph.sweep.plan import plan_sweep
    from sopa_morph.sweep.schedule import run_sweep

    display = Display()
    plan = plan_sweep(composer, job_overrides, display.print_once)
    run_sweep(plan, display, allow_in_process=True)


def _format_groups(composer: ConfigComposer) -> str:
    groups = ("lang", "task", "encoder", "decoder", "experiment", "tracking")
    rows = [f"  {name}: {', '.join(composer.loader.get_group_options(name))}\n" for name in groups]
    return f"config groups (lang also takes any other UniMorph code):\n{''.join(rows)}"
