"""Test downloads against a loopback server, and local directories in `UNIMORPH_DIR`."""

import gzip
import lzma
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sopa.data import download as downloads
from sopa.data.dataset import load_dataset, load_table
from sopa.data.download import download_file
from sopa.data.languages import Release, load_paper_languages
from sopa.data.sources import locate_language_files
from sopa.errors import SopaError
from tests.sopa.data.samples import (
    CLEAN_ROWS,
    CLEAN_TEXT,
    INPUT_DIRECTORY,
    format_rows,
    read_records,
    to_triples,
    write_file,
)

BODY = CLEAN_TEXT.encode()


def compute_git_hash(content):
    process = subprocess.run(["git", "hash-object", "--stdin"], input=content, capture_output=True)
    return process.stdout.decode().strip()


def list_cached_files(server):
    return [path for path in server.cache.rglob("*") if path.is_file()]


@pytest.fixture
def pin(monkeypatch):
    """Return a function that pins a language's current release and maps URL paths to bodies."""

    def pin_release(code, **files):
        release = Release("c0ffee", {name: compute_git_hash(body) for name, body in files.items()})
        monkeypatch.setitem(load_paper_languages()[code].releases, "current", release)
        return {f"/unimorph/{code}/c0ffee/{name}": body for name, body in files.items()}

    return pin_release


def test_language_is_downloaded_once(server, pin, capsys):
    server.files = pin("hun", hun=BODY)
    for _ in range(2):
        table, source = load_table("hun")
        assert (to_triples(table.rows), source) == (CLEAN_ROWS, "download")
    assert len(server.requests) == len(list_cached_files(server)) == 1
    assert capsys.readouterr().err.count("Downloading hun") == 1


def test_corrupt_cached_file_is_downloaded_again(server, pin):
    server.files = pin("hun", hun=BODY)
    locate_language_files("hun")[0].write_bytes(BODY[:40])
    assert locate_language_files("hun")[0].read_bytes() == BODY


def test_language_with_two_files_is_concatenated(server, pin):
    file_contents = {
        "fin.1": format_rows(CLEAN_ROWS[:2]).rstrip().encode(),
        "fin.2": format_rows(CLEAN_ROWS[2:]).encode(),
    }
    server.files = pin("fin", **file_contents)
    assert to_triples(load_table("fin")[0].rows) == CLEAN_ROWS


def test_gzip_content_encoding_is_decoded(server, pin):
    (url_path,) = pin("hun", hun=BODY)
    server.files[url_path] = lambda handler: handler.send_body(
        gzip.compress(BODY), Content_Encoding="gzip"
    )
    assert locate_language_files("hun")[0].read_bytes() == BODY


def test_pinned_hash_matches_real_file(server, shared):
    commit = load_paper_languages()["dan"].releases["paper"].commit
    body = lzma.decompress((shared / "data/unimorph/dan.xz").read_bytes())
    server.files[f"/unimorph/dan/{commit}/dan"] = body
    assert load_dataset("dan", release="paper").facts["data_source"] == "download"


def test_pinned_releases_match_published_releases(shared):
    keys = ("code", "release", "commit", "file", "git_blob_sha1")
    published = read_records(shared / "data/unimorph-releases.tsv")
    assert {tuple(record[key] for key in keys) for record in published} == {
        (code, name, release.commit, *file)
        for code, language in load_paper_languages().items()
        for name, release in language.releases.items()
        for file in release.files.items()
    }


FAILURE_RESPONSES = {
    "no such file": None,
    "not the pinned": BODY + b"x",
    "status 503": lambda handler: handler.send_body(b"busy", 503),
    "was interrupted": lambda handler: handler.send_body(BODY[:50], Content_Length=len(BODY)),
    "timed out": lambda handler: threading.Event().wait(1.5),
    "larger than the limit": BODY * 10,
}


@pytest.mark.parametrize("cause", FAILURE_RESPONSES)
def test_failed_download_leaves_no_file_and_reports_hint(cause, server, pin, monkeypatch):
    if cause == "timed out":
        monkeypatch.setattr(downloads, "TIMEOUT", 0.2)
    monkeypatch.setattr(downloads, "MAX_BYTES", 1000)
    (url_path,) = valid_files = pin("hun", hun=BODY)
    server.files = {url_path: FAILURE_RESPONSES[cause]}
    with pytest.raises(SopaError, match=f"{cause}.*UNIMORPH_DIR.*data.path"):
        locate_language_files("hun")
    assert list_cached_files(server) == []
    server.files = valid_files
    monkeypatch.setattr(downloads, "TIMEOUT", 8)
    assert locate_language_files("hun")[0].read_bytes() == BODY


def test_refused_connection_raises_error(server, monkeypatch):
    with socket.socket() as closed_socket:  # Bound to reserve the port, but not listening.
        closed_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "SOPA_MORPH_MIRROR", f"http://127.0.0.1:{closed_socket.getsockname()[1]}"
        )
        with pytest.raises(SopaError, match=r"cannot be reached.*UNIMORPH_DIR"):
            locate_language_files("hun")
    assert list_cached_files(server) == []


def test_dns_lookup_times_out(monkeypatch):
    test_finished = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: test_finished.wait(30) and [])
    monkeypatch.setattr(downloads, "TIMEOUT", 0.1)
    with pytest.raises(SopaError, match="cannot be reached"):
        locate_language_files("hun")
    test_finished.set()


def test_interrupted_download_leaves_no_file(server):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    server.files["/a"] = BODY
    with pytest.raises(KeyboardInterrupt):
        download_file(f"{server.url}/a", server.cache / "a", None, "", raise_interrupt)
    assert list_cached_files(server) == []


def test_stale_partial_file_is_removed(server):
    server.files["/a"] = BODY
    os.utime(write_file(server.cache, "half", ".a.0000.partial"), (0, 0))
    assert [download_file(f"{server.url}/a", server.cache / "a", None, "")] == list_cached_files(
        server
    )


def test_unwritable_cache_raises_error(server, tmp_path):
    write_file(tmp_path, "a file at the cache directory's path", "cache")
    with pytest.raises(SopaError, match="Set SOPA_MORPH_CACHE"):
        locate_language_files("hun")


def test_parallel_jobs_share_one_download(server, pin):
    (url_path,) = pin("hun", hun=BODY)
    server.files[url_path] = lambda handler: threading.Event().wait(0.3) or handler.send_body(BODY)
    with ThreadPoolExecutor(6) as executor:
        bodies = list(
            executor.map(lambda _: locate_language_files("hun")[0].read_bytes(), range(6))
        )
    assert bodies == [BODY] * 6
    assert len(server.requests) == len(list_cached_files(server)) == 1


@pytest.mark.parametrize(("name", "body"), [("nan", BODY), ("nan.xz", lzma.compress(BODY))])
def test_unpinned_language_is_downloaded_from_head(name, body, server):
    server.files[f"/unimorph/nan/HEAD/{name}"] = body
    assert to_triples(load_table("nan")[0].rows) == CLEAN_ROWS
    server.requests.clear()
    locate_language_files("nan")
    assert server.requests == []


@pytest.mark.parametrize("page", [b"", b"<!DOCTYPE html>\n\t\t<p>Log in</p>"])
def test_login_page_is_not_cached(page, server):
    server.files["/unimorph/pol/HEAD/pol"] = page
    with pytest.raises(SopaError, match="not a UniMorph file"):
        locate_language_files("pol")
    assert list_cached_files(server) == []


@pytest.mark.parametrize(
    ("code", "release", "message"),
    [
        ("xyz", "current", "UniMorph has no file xyz"),
        ("pol", "paper", "The paper did not use pol"),
        ("Hungarian", "current", "Did you mean hun?"),
        ("../hun", "current", "not a language code"),
    ],
)
def test_unavailable_language_code_raises_error(code, release, message, server):
    with pytest.raises(SopaError, match=message):
        locate_language_files(code, release)
    assert bool(server.requests) == (code == "xyz")


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("hun", {"hun": BODY}),
        ("hun", {"hun.xz": lzma.compress(BODY)}),
        ("mine", {"mine.gz": gzip.compress(BODY)}),
        ("hun", {"hun/hun": BODY, "hun/README.md": "# Hungarian"}),
        (
            "fin",
            {"fin/fin.1": format_rows(CLEAN_ROWS[:2]), "fin/fin.2": format_rows(CLEAN_ROWS[2:])},
        ),
        ("olo", {"olo/olo-new-written-livvic-dialect.txt": BODY}),
    ],
)
def test_unimorph_dir_replaces_download(code, files, server, tmp_path, monkeypatch):
    for name, content in files.items():
        write_file(tmp_path, content, name)
    monkeypatch.setenv("UNIMORPH_DIR", str(tmp_path))
    assert to_triples(load_table(code)[0].rows) == CLEAN_ROWS
    assert server.requests == []


def test_unimorph_dir_disables_downloads(server, pin, monkeypatch):
    server.files = pin("hun", hun=BODY)
    for directory, message in (
        (INPUT_DIRECTORY, "has no hun"),
        (INPUT_DIRECTORY / "absent", "not a directory"),
    ):
        monkeypatch.setenv("UNIMORPH_DIR", str(directory))
        with pytest.raises(SopaError, match=message):
            load_dataset("hun")
    assert server.requests == []


def test_local_sample_is_marked_as_sample(unimorph):
    sample, complete = load_dataset("hun"), load_dataset("dan", release="paper")
    assert sample.facts["sample"] and "is a sample" in sample.notes[0]
    assert not complete.facts["sample"] and complete.notes == []
