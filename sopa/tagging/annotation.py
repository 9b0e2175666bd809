"""Annotate running text with a trained system: tags, the other tag columns, and lemmas."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path

import conllu

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.tagging.combination.votes import Votes
from sopa.tagging.corpus import Text
from sopa.tagging.files import ANNOTATION_COLUMNS, TokenFile
from sopa.tagging.parsing.formats import InputFormat
from sopa.tagging.parsing.lines import LineReader, split_lines
from sopa.tagging.streams import iter_chunks
from sopa.tagging.system import System
from sopa.tagging.taggers.base import Tagger, Tagging
from sopa.tagging.taggers.external_tagger import ExternalOutput, ExternalTagger

_LEMMA_SOURCES = {
    "lexicon": "the corpus has this word",
    "paradigm": "a new form of a lemma in the corpus",
    "analogy": "inflected like the corpus's words with this suffix and tag",
    "decoder": "predicted by the edit decoder",
    "copy": "the token itself",
}


@dataclass(frozen=True, eq=False)
class Annotation:
    """The predictions for the tokens of one text."""

    votes: Votes
    tagging: Tagging
    columns: dict[str, list[str]]
    """Each token's value in those of `lemma`, `upos`, `xpos` and `feats` that were predicted."""
    lemma_sources: list[str]
    """`lexicon`, `paradigm`, `analogy`, `decoder` or `copy` by token; empty without lemmas."""


def annotate_tokens(
    system: System,
    text: Text,
    external_taggers: Sequence[Tagger] = (),
    keep: Collection[str] = (),
) -> Annotation:
    """Predict every column that `system` has learned, except those in `keep`."""
    votes = system.collect_votes(text, external_taggers)
    tagging = system.combine_votes(votes)
    tags, lemma_sources = tagging.tags, list[str]()
    columns = system.tagset.build_columns(tags)
    if system.column_predictor:
        columns |= system.column_predictor.predict_columns(text, tags)
    if system.lemmatizer and "lemma" not in keep:
        lemmas = system.lemmatizer.lemmatize(text, tags)
        columns["lemma"] = [lemma.text for lemma in lemmas]
        lemma_sources = [lemma.source for lemma in lemmas]
    columns = {name: values for name, values in columns.items() if name not in keep}
    return Annotation(votes, tagging, columns, lemma_sources)


def iter_annotations(
    system: System,
    reader: LineReader,
    outside: Sequence[Path] = (),
    input_format: InputFormat | None = None,
    keep: Collection[str] = (),
) -> Iterator[tuple[TokenFile, Annotation | None]]:
    """Yield each chunk of `reader` with its annotation, which is None if it has no tokens.

    `outside` has the output of each of the system's external taggers for the same tokens.
    """
    if unknown_columns := sorted(set(keep).difference(ANNOTATION_COLUMNS)):
        raise SopaError(
            f"--keep must be among {', '.join(ANNOTATION_COLUMNS)}, got {unknown_columns[0]!r}."
        )
    if len(outside) != len(names := system.external_names):
        order = f"; expected {', '.join(names)}, in this order" if names else ""
        raise SopaError(
            f"The model requires {len(names)} --outside files, got {len(outside)}{order}."
        )
    chunks, outputs = iter_chunks(reader.name, reader, input_format, system.tokenizer), []
    for path in outside:
        if path == reader.path:  # Standard input can be read only once.
            name, (chunks, external_chunks) = reader.name, tee(chunks)
        else:
            external_reader = LineReader(path, reader.encoding)
            name = external_reader.name
            external_chunks = iter_chunks(name, external_reader)
        outputs.append(ExternalOutput(name, (chunk for chunk, _ in external_chunks), system.tagset))
    for chunk, is_last in chunks:
        taggers = [ExternalTagger(output.read_tagging(chunk, is_last)) for output in outputs]
        yield chunk, annotate_tokens(system, chunk.text, taggers, keep) if chunk.words else None


def format_annotation(
    system: System,
    chunk: TokenFile,
    annotation: Annotation | None,
    confidence: bool = False,
    explain: bool = False,
) -> str:
    """Return `chunk` as CoNLL-U with the columns of `annotation`."""
    if annotation is None:
        return "".join(chunk.serialize_conllu({}))
    confidences = annotation.tagging.confidences.tolist() if confidence else None
    explanations = _explain_annotation(system, annotation) if explain else None
    return "".join(chunk.serialize_conllu(annotation.columns, confidences, explanations))


def _explain_annotation(system: System, annotation: Annotation) -> dict[str, dict[int, str]]:
    votes, decisions = annotation.votes, {}
    if system.meta_tagger:
        formatted_tags = votes.get_attribute_values(None)
        for token, explanation in system.meta_tagger.explain_decisions(votes).items():
            predictions = zip(votes.taggers, votes.top_ids[:, token], strict=True)
            choices = ", ".join(f"{name} {formatted_tags[tag]}" for name, tag in predictions)
            decisions[token] = escape_control_characters(f"{choices}; {explanation}")
    lemmas = {
        token: f"{source}: {_LEMMA_SOURCES[source]}"
        for token, source in enumerate(annotation.lemma_sources)
    }
    return {"decision": decisions, "lemma": lemmas}


def annotate_file(
    system: System,
    path: str | Path,
    *,
    input_format: InputFormat | None = None,
    encoding: str = "utf-8",
    outside: Iterable[str | Path] = (),
    keep: Collection[str] = (),
    confidence: bool = False,
    explain: bool = False,
) -> Iterator[str]:
    """Yield what `tag apply` writes for `path`, in parts of whole sentences."""
    reader, paths = LineReader(Path(path), encoding), list(map(Path, outside))
    for chunk, annotation in iter_annotations(system, reader, paths, input_format, keep):
        yield format_annotation(system, chunk, annotation, confidence, explain)


def annotate_text(
    system: System, text: str, *, confidence: bool = False, explain: bool = False
) -> conllu.SentenceList:
    """Tokenise and annotate `text`, whose paragraphs end at blank lines."""
    if system.external_names:
        raise SopaError("The model requires external taggers' files; use annotate_file.")
    parts = (
        format_annotation(system, chunk, annotate_tokens(system, chunk.text), confidence, explain)
        for chunk, _ in iter_chunks("text", split_lines(text), "text", system.tokenizer)
        if chunk.words
    )
    return conllu.parse("".join(parts))
