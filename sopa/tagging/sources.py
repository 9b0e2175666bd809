"""Reading token files, and downloading the default corpus."""

from pathlib import Path

from sopa.data.download import build_github_url, download_file, get_cache_directory
from sopa.errors import SopaError
from sopa.tagging.files import TokenFile
from sopa.tagging.parsing.lines import LineReader
from sopa.tagging.streams import parse_input

MAX_BYTES = 200_000_000
"""A training corpus is read into memory. This limit is about three million treebank tokens."""

SSJ_REPOSITORY = "UniversalDependencies/UD_Slovenian-SSJ"
SSJ_COMMIT = "17011b12eae4e522da4d1eeeffd439085466623c"
SSJ_FILE = "sl_ssj-ud-train.conllu"
SSJ_BLOB = "e43d4164a4c8a38e46921d875f44125f5f2b88e1"


def read_tokens(path: Path, encoding: str = "utf-8") -> TokenFile:
    """Read a whole CoNLL-U or one-token-a-line file, compressed or not; `-` is standard input."""
    reader, sentences = LineReader(path, encoding), []
    input_format, parsed = parse_input(reader.name, reader)
    for sentence in filter(None, parsed):
        if reader.byte_count > MAX_BYTES:
            raise SopaError(f"{reader.name} exceeds the limit of {MAX_BYTES:,} bytes. Split it.")
        sentences.append(sentence)
    return TokenFile(reader.name, sentences, input_format)


def fetch_ssj() -> Path:
    """Download the UD Slovenian SSJ training split, leaving dev and test for evaluation."""
    return download_file(
        build_github_url(SSJ_REPOSITORY, SSJ_COMMIT, SSJ_FILE),
        get_cache_directory() / "ud" / SSJ_COMMIT[:12] / SSJ_FILE,
        SSJ_BLOB,
        error_hint="Pass a tagged CoNLL-U file as CORPUS.",
    )
