"""Find a language's files: in `UNIMORPH_DIR`, in the cache, or by downloading them."""

import os
import re
from contextlib import suppress
from pathlib import Path

from sopa.data.download import (
    NotFoundError,
    build_github_url,
    compute_git_blob_sha1,
    download_file,
    get_cache_directory,
)
from sopa.data.languages import Language, get_language, load_paper_languages
from sopa.data.lines import open_data_file
from sopa.data.repositories import FileSelection, select_files
from sopa.errors import SopaError

_SUFFIXES = ("", ".xz", ".gz")
_DATA_PATH_HINT = "For a file of your own, set data.path=FILE."


def get_local_directory() -> Path | None:
    """Return the directory in `UNIMORPH_DIR`, if set. Setting it disables downloads."""
    name = os.environ.get("UNIMORPH_DIR")
    if not name:
        return None
    directory = Path(name).expanduser()
    if not directory.is_dir():
        raise SopaError(f"UNIMORPH_DIR is {name}, which is not a directory. Correct or unset it.")
    return directory


def locate_language_files(lang: str, release: str = "current") -> list[Path]:
    """Return the paths of a UniMorph language's data files; some languages have several."""
    if not re.fullmatch(r"\w[\w-]*", lang):
        raise SopaError(f"{lang!r} is not a language code, such as hun. {_DATA_PATH_HINT}")
    language = get_language(lang)
    selection = select_files(lang)
    if directory := get_local_directory():
        return _find_local_files(directory, language, release, selection or FileSelection(lang))
    if selection is None:
        raise SopaError(
            f"{lang!r} is not a UniMorph code, which is three lowercase letters (ISO 639-3)."
            f"{_suggest_codes(lang)} {_DATA_PATH_HINT}"
        )
    error_hint = (
        f"Instead, fetch https://github.com/unimorph/{selection.repository} some other way, "
        "then set UNIMORPH_DIR to the directory that contains it, or data.path=FILE."
    )
    if not language.releases:
        return _download_unpinned_files(lang, selection, release, error_hint)
    pinned_release = language.releases[release]
    return [
        download_file(
            build_github_url(f"unimorph/{lang}", pinned_release.commit, name),
            # Content-addressed, so that two releases of an unchanged file share one copy.
            get_cache_directory() / "unimorph" / f"{name}-{blob_sha1[:10]}",
            blob_sha1,
            error_hint,
        )
        for name, blob_sha1 in pinned_release.files.items()
    ]


def describe_file_selection(lang: str, paths: list[Path]) -> list[str]:
    """Return notes on the data of `lang` that is not in `paths`."""
    selection = select_files(lang)
    if selection is None:
        return []
    loaded_names = [path.name for path in paths]
    missing_names = [
        name
        for name in selection.file_names
        if not any(f"{name}{suffix}" in loaded_names for suffix in _SUFFIXES)
    ]
    notes = []
    if missing_names:
        notes.append(
            f"Warning: {lang} may be incomplete: UNIMORPH_DIR has {', '.join(loaded_names)} "
            f"but not {', '.join(missing_names)}."
        )
    if selection.alternatives:
        notes.append(
            f"{lang} is the file {', '.join(loaded_names)}. For the language's other data, use "
            f"one of these in place of {lang}: {', '.join(selection.alternatives)}."
        )
    return notes


def identify_releases(language: Language, paths: list[Path]) -> list[str]:
    """Return the names of the pinned releases whose hashes match the files in `paths`."""
    blob_hashes = []
    for path in paths:
        with open_data_file(path, "rb") as file:
            blob_hashes.append(compute_git_blob_sha1(file))
    releases = language.releases.items()
    return [name for name, release in releases if list(release.files.values()) == blob_hashes]


def is_sample(language: Language, paths: list[Path], row_count: int) -> bool:
    """Return whether `paths` contain only a subset of one of the paper's languages."""
    return row_count < 0.9 * language.paper_rows and not identify_releases(language, paths)


def _suggest_codes(lang: str) -> str:
    prefix = lang.casefold()
    codes = [
        language.code
        for language in load_paper_languages().values()
        if language.name.casefold().startswith(prefix) or language.code.startswith(prefix)
    ]
    return f" Did you mean {' or '.join(codes)}?" if codes else ""


def _find_local_files(
    directory: Path, language: Language, release: str, selection: FileSelection
) -> list[Path]:
    code, clone = language.code, directory / selection.repository
    releases = sorted(language.releases, key=lambda name: name != release)
    release_name_sets = [list(language.releases[name].files) for name in releases]
    for names in filter(None, [selection.file_names, [code], *release_name_sets]):
        for parent in (directory, clone):
            paths = [path for name in names if (path := _find_local_file(parent, name))]
            # `describe_file_selection` warns about an incomplete selection.
            if len(paths) == len(names) or (paths and names is selection.file_names):
                return paths
    hint = "" if language.releases else _suggest_codes(code)
    if clone_names := sorted(path.name for path in clone.glob(f"{selection.repository}*")):
        hint = f" {clone} has {', '.join(clone_names)}."
    name = (selection.file_names or [code])[0]
    raise SopaError(
        f"UNIMORPH_DIR ({directory}) has no {name}, {name}.xz, {name}.gz or clone "
        f"{selection.repository}/{name}.{hint} Add it, set data.path=FILE, or unset UNIMORPH_DIR "
        "to download it."
    )


def _find_local_file(directory: Path, name: str) -> Path | None:
    return next(filter(Path.is_file, (directory / f"{name}{suffix}" for suffix in _SUFFIXES)), None)


def _download_unpinned_files(
    lang: str, selection: FileSelection, release: str, error_hint: str
) -> list[Path]:
    if release == "paper":
        raise SopaError(f"The paper did not use {lang}, so it needs data.release=current.")
    # UniMorph compresses the files that are too large for GitHub.
    candidate_lists = [[name] for name in selection.file_names] or [
        [lang, f"{lang}.xz", f"{lang}.tsv"]
    ]
    return [
        _download_first_available(selection.repository, names, error_hint)
        for names in candidate_lists
    ]


def _download_first_available(repository: str, names: list[str], error_hint: str) -> Path:
    targets = [get_cache_directory() / "unimorph" / name for name in names]
    for target in sorted(targets, key=lambda path: not path.exists()):
        with suppress(NotFoundError):
            url = build_github_url(f"unimorph/{repository}", "HEAD", target.name)
            validate = _validate_xz_file if target.suffix == ".xz" else _validate_text_file
            return download_file(url, target, None, error_hint, validate)
    raise SopaError(
        f"UniMorph has no file {names[0]} in a repository {repository}. Its languages are listed "
        f"at https://unimorph.github.io. If https://github.com/unimorph/{repository} has a file "
        f"such as {repository}-dialect, use that name as the code. {_DATA_PATH_HINT}"
    )


# Unpinned files have no hash, so these validators reject a proxy's login page or an empty response.


def _validate_text_file(path: Path) -> None:
    with path.open("rb") as file:
        prefix_bytes = file.read(1 << 16)
    if (
        prefix_bytes.lstrip().lower().startswith((b"<!doctype", b"<html"))
        or prefix_bytes.count(b"\t") < 2
    ):
        raise SopaError("the response is not a UniMorph file")


def _validate_xz_file(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(6) != b"\xfd7zXZ\0":
            raise SopaError("the response is not an xz file")
