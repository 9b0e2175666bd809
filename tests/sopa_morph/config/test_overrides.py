"""Overrides as people type them, Hydra's traps included."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.errors import SopaError
from sopa_morph.config.composer import ConfigComposer
from sopa_morph.config.overrides import escape_interpolation, quote_value


@pytest.fixture(scope="module")
def composer():
    return ConfigComposer("train")


def compose_jobs(composer, *arguments):
    return [composer.compose_job(job) for job in composer.parser.expand(arguments, multirun=True)]


def test_codes_that_look_like_numbers_and_booleans_stay_codes(composer):
    codes = ["nan", "inf", "no", "yes", "null", "true", "007", "hun", "võro"]
    assert [job["lang"] for job in compose_jobs(composer, f"lang={','.join(codes)}")] == codes


@pytest.mark.parametrize("path", ["my runs", "ő (1)", "a=b", "x~", "2024", "nan", "it's", "a,b"])
def test_a_path_needs_no_quotes(composer, path):
    (job,) = compose_jobs(composer, f"out={path}")
    assert job["out"] == path


@given(st.text("a'\"\\${}ő ,=", min_size=1, max_size=8))
def test_quoted_text_comes_through_letter_for_letter(composer, text):
    from omegaconf import OmegaConf

    (parsed,) = composer.parser.hydra_parser.parse_overrides(
        [f"out={quote_value(escape_interpolation(text))}"]
    )
    assert OmegaConf.create({"out": parsed.value()}).out == text


@pytest.mark.parametrize("key", ["path", "dev_path", "test_path"])
def test_an_existing_file_is_taken_literally_and_other_paths_as_hydra_would(
    composer, tmp_path, key
):
    (odd := tmp_path / "${lang},1.tsv").touch()
    (job,) = compose_jobs(composer, "lang=hun", f"data.{key}={odd}")
    assert job["data"][key] == str(odd)
    jobs = compose_jobs(composer, "lang=a,b", f"data.{key}=${{lang}}.tsv,all.tsv")
    assert [job["data"][key] for job in jobs] == ["a.tsv", "all.tsv", "b.tsv", "all.tsv"]


def test_a_sweep_is_the_product_of_its_values(composer):
    jobs = composer.parser.expand(
        ["lang=glob(*,exclude=demo_*)", "task=lemma,copy,analysis", "encoder=sopa,bilstm,sopa"],
        multirun=True,
    )
    assert len(jobs) == len({tuple(job) for job in jobs}) == 174
    assert [job["seed"] for job in compose_jobs(composer, "seed=9", "seed=range(0,3)")] == [0, 1, 2]


def test_a_table_of_patterns_replaces_the_default(composer):
    jobs = compose_jobs(composer, "encoder.patterns={3:10},{2:1, 6:5}")
    assert [job["encoder"]["patterns"] for job in jobs] == [{"3": 10}, {"2": 1, "6": 5}]


def test_a_language_can_have_a_file_of_settings(tmp_path):
    (tmp_path / "lang").mkdir()
    (tmp_path / "lang/no.yaml").write_text("# @package _global_\nlang: no\ndata: {path: no.tsv}\n")
    jobs = compose_jobs(ConfigComposer("train", tmp_path), "lang=no,hun")
    assert [(job["lang"], job["data"]["path"]) for job in jobs] == [("no", "no.tsv"), ("hun", None)]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("max_epochs=3", "Did you mean trainer.max_epochs?"),
        ("langs=hun", "Did you mean lang?"),
        ("task=lema", "Choose from analysis, copy, inflection, lemma, parse, segmentation."),
        ("task=ő", "There is no task 'ő'"),
        ("seed=one", "seed must be an integer, got one."),
        ("trainer.max_epochs=1.5", "must be an integer"),
        ("data.multiword=no", "must be true or false"),
        ("data=3", "must be a mapping"),
        ("hun", "Write key=value"),
        ("seed=[1", "Cannot read"),
        ("out=", "needs a value"),
        ("out=${nowhere}", "write \\${ for the text"),
        ("lang=../x", "cannot name a directory"),
        ("lang=hun,", "cannot name a directory"),
        ("lang=glob(zzz*)", "matches nothing"),
        ("seed=interval(0,1)", "list the values"),
        ("seed=range(0,1000000000)", "more than 10,000 runs"),
        ("hydra.launcher.n_jobs=1,2", "take one value"),
    ],
)
def test_a_mistake_is_one_line(composer, argument, message):
    with pytest.raises(SopaError) as raised:
        compose_jobs(composer, argument)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)
