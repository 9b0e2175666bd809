"""`sopa-morph patterns`: the catalogue of a run's patterns."""

import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sopa import runs
from sopa.data.text import escape_control_characters, normalize_text
from sopa.errors import SopaError
from sopa.files import write_text
from sopa.inference.locate import find_model
from sopa.report.output_files import check_output_file, record_output_file
from sopa_morph.cli.arguments import ForceOption, run_command
from sopa_morph.cli.data import translate_setting_names
from sopa_morph.cli.run_files import iter_run_inputs
from sopa_morph.cli.words import (
    JsonOption,
    RunArgument,
    format_json_line,
    load_cli_model,
    write_stdout,
)

if TYPE_CHECKING:
    from sopa.explain.catalogue import PatternEntry
    from sopa.explain.markers import Marker
    from sopa.nn.network import Network


def _read_catalogue(run: runs.Run) -> list["PatternEntry"]:
    from sopa.explain.catalogue import MATCH_COLUMNS, build_catalogue

    if not run.has_patterns:
        raise SopaError(f"{run.directory} has no patterns. Train a run with encoder=sopa.")
    matches = runs.read_matches(run.directory, columns=MATCH_COLUMNS)
    if missing := [name for name in MATCH_COLUMNS if name not in matches.columns]:
        raise SopaError(f"{run.directory / runs.MATCHES} has no column {missing[0]}.")
    return build_catalogue(matches, runs.read_predictions(run.directory), run.task)


def _read_predictions(
    network: "Network", run_directory: Path, words: Path | None, encoding: str
) -> dict[str, str]:
    """Map each input in the file `words`, or else in the run, to its prediction."""
    from sopa.data.lines import read_text_blocks
    from sopa.explain.explainer import require_patterns
    from sopa.explain.word_catalogue import predict_sources

    require_patterns(network)
    if words is None:
        return dict(runs.read_predictions(run_directory).select("form", "prediction").rows())
    lines = chain.from_iterable(block.split("\n") for block in read_text_blocks(words, encoding))
    try:
        if predictions := predict_sources(network, lines):
            return predictions
    except SopaError as error:
        raise SopaError(translate_setting_names(str(error))) from None
    expected = "a lemma and its tags" if network.task.has_features else "one word"
    raise SopaError(f"--words: {words} has no usable line. Each line needs {expected}.")


def _filter_entries(
    entries: list["PatternEntry"], numbers: list[int], subword: str | None
) -> list["PatternEntry"]:
    entry_by_number = {entry.pattern: entry for entry in entries}
    for number in numbers:
        if number not in entry_by_number:
            raise SopaError(f"No word uses pattern {number}. Omit PATTERN to list them.")
    entries = [entry_by_number[number] for number in numbers] or entries
    if subword is not None:
        query = normalize_text(subword)
        entries = [entry for entry in entries if any(query in text for text, _ in entry.subwords)]
    return entries


def _serialize_entry(entry: "PatternEntry", marker: "Marker | None") -> dict[str, Any]:
    record = (marker._asdict() if marker else {}) | entry._asdict()
    record = {key: value for key, value in record.items() if key not in ("entry", "uses")}
    return record | {
        "subwords": dict(entry.subwords),
        "outputs": [
            {
                "output": output,
                "share": share,
                "subwords": dict(entry.compute_subword_shares(output)),
            }
            for output, share in entry.outputs
        ],
        "automaton": [
            {"main": dict(main), "epsilon": epsilon, "loop": dict(loop)}
            for main, epsilon, loop in entry.build_automaton()
        ],
    }


def patterns(
    run: RunArgument,
    numbers: Annotated[
        list[int] | None, typer.Argument(metavar="PATTERN", help="Draw these patterns.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option(help="The patterns that mark this tag, feature, affix or morph.")
    ] = None,
    subword: Annotated[
        str | None, typer.Option(help="Only patterns with this in a typical subword.")
    ] = None,
    words: Annotated[
        Path | None, typer.Option(help="Use these words, one a line, in place of the test words.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of --words.")] = "utf-8",
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option(help="Write a page with every automaton.")] = None,
    force: ForceOption = False,
) -> None:
    """List a run's patterns with their subwords, words and tags, the most important first."""
    from sopa.explain.catalogue import TOP_PATTERN_COUNT
    from sopa.report.explanation import patterns as views

    model_path, words = find_model(run), words and words.expanduser()
    inputs = chain([words] if words else [], iter_run_inputs(model_path))
    check_output_file(html, "--html", inputs, force, command="patterns")
    name, word_kind = str(run), "word"
    if not words:
        stored_run = runs.read_run(model_path.parent)
        name, word_kind = stored_run.name, "test word" if stored_run.has_test_set else "dev word"
    markers: dict[int, Marker] = {}
    if tag is None and not words:
        all_entries = _read_catalogue(stored_run)
    else:
        network = load_cli_model(model_path).network

        from sopa.explain.word_catalogue import build_word_catalogue, find_markers

        predictions = _read_predictions(network, model_path.parent, words, encoding)
        if tag is None:
            all_entries = build_word_catalogue(network, predictions)
        else:
            marker_list, word_count = find_markers(network, predictions, normalize_text(tag))
            markers = {marker.entry.pattern: marker for marker in marker_list}
            all_entries = [marker.entry for marker in marker_list]
    entries = _filter_entries(all_entries, numbers or [], subword)
    if html:
        from sopa.report.explanation.html import render_catalogue_page

        cores = {number: marker.core for number, marker in markers.items()}
        write_text(html, render_catalogue_page(entries, name, word_kind, cores))
        record_output_file(html, command="patterns")
        print(f"Wrote {escape_control_characters(str(html))}", file=sys.stderr)
    if as_json:
        records = (_serialize_entry(entry, markers.get(entry.pattern)) for entry in entries)
        write_stdout("".join(map(format_json_line, records)))
    elif numbers and not html:
        write_stdout("\n".join(map(views.format_pattern_details, entries)))
    elif not html:
        table = (
            views.format_catalogue_table(entries)
            if tag is None
            else views.format_marker_table([markers[e.pattern] for e in entries], tag, word_count)
        )
        write_stdout(
            f"{table}\n\n{len(entries)} of the {len(all_entries)} patterns in use. "
            f"A {word_kind} uses its {TOP_PATTERN_COUNT} most important patterns"
            f"{' for the tag' * bool(markers)}.\n"
            "Add a pattern's number to draw it.\n"
        )


def main(arguments: list[str]) -> None:
    run_command(patterns, arguments)
