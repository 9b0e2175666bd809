"""Test what report.html states and finds, with several seeds and a right-to-left language."""

import json

import pytest

from sopa.report.figures.rendering import draw_figures
from sopa.report.page.render import render_page
from tests.support.browser import REPORT_HELPERS

# A form, then the target and the prediction of the tasks lemma and analysis.
HUNGARIAN_ROWS = [
    ("házban", "ház", "ház", "N;IN+ESS;SG", "SG;N;IN+ESS"),
    ("bankok", "bank", "bankó", "N;NOM;PL", "N;NOM;PL"),
    ("vár", "vár", "vár", "N;NOM;SG", "V;PRS"),
    ("vár", "vár", "vár", "V;PRS", "V;PRS"),
    ("megír", "megír", "megír", "V;PRS", "V;PST"),
    ("e-mailt", "e-mail", "e-mail", "N;ACC(3,SG)", "N;ACC(3,SG)"),
]
HEBREW_FORMS = [f"{a}{b}{c}ים" for a in "סילב" for b in "פלדת" for c in "רגמ"] + ["בַּיִת"]


def write_page(study, path):
    path.write_text(render_page(study, draw_figures(study)[0]), "utf-8")
    return path


@pytest.fixture(scope="module")
def page(tmp_path_factory, write_sweep, analyze_directory):
    out = tmp_path_factory.mktemp("sweep")
    write_sweep(out, "heb", seeds=(0, 1, 2), forms=HEBREW_FORMS, language="Hebrew")
    write_sweep(out, "slv", tasks=["lemma"], language="Slovene")
    forms, *columns = zip(*HUNGARIAN_ROWS, strict=True)
    answers = {"lemma": columns[:2], "copy": (forms, forms), "analysis": columns[2:]}
    for task, (targets, predictions) in answers.items():
        metrics = {"test_any_valid": 1.0} if task == "analysis" else {}
        write_sweep(
            out,
            "hun",
            [task],
            forms=forms,
            targets=targets,
            predictions=predictions,
            language="Hungarian",
            **metrics,
        )
    return write_page(analyze_directory(out), out / "report.html")


@pytest.fixture
def run_script(browser, page):
    browser.open_page(page)
    return lambda body: browser.evaluate_script(REPORT_HELPERS + body)


def test_page_opens_with_one_sentence_per_language_and_pair(run_script):
    lines = run_script('return getTexts(document, "main > :first-child :is(dt, dd)")')
    assert [lines[i] for i in (0, 4, 8)] == ["Hebrew", "Hungarian", "Slovene"]
    assert lines[2].startswith("Lemma and analysis use different pieces: they overlap by 0.")
    assert lines[2].endswith("of one task; the paper's measure does not show the difference.")
    assert [line.split()[:3:2] for line in lines[5:8]] == [
        ["Lemma", "copy"],
        ["Lemma", "analysis"],
        ["Copy", "analysis"],
    ]
    assert lines[9:] == ["The tasks were not compared: no usable run for copy or analysis."]
    terms = " ".join(run_script('return getTexts(document, "#terms dt")')).lower()
    assert all(term in terms for term in ("task", "piece", "overlap", "chance", "seed"))


def test_valid_answers_are_not_mistakes(run_script):
    cells, note = run_script("""
        setControl("language", "Hungarian");
        setControl("task", "analysis");
        const cells = [...document.querySelectorAll("#word-table td")];
        return [cells.map((cell) => getTexts(cell, ".mistake, .target")), getTexts(document, "#word-note")];
    """)  # noqa: E501
    assert cells == [
        [],
        [],
        ["also valid; this row has: N;NOM;SG"],
        [],
        ["V;PST", "data has: V;PRS"],
        [],
    ]
    assert "For analysis, 1 of the 1 mistakes are valid" in note[0]


def test_mistakes_are_coloured_only_if_none_is_valid(run_script):
    is_coloured = run_script("""
        setControl("language", "Hungarian");
        const getColour = (element) => getComputedStyle(element).color;
        return [...document.querySelectorAll(".mistake")]
          .map((element) => [element.textContent, getColour(element) !== getColour(document.body)]);
    """)
    assert dict(is_coloured) == {"bankó": True, "V;PST": False}


def test_mistakes_filter_follows_either_task_control(run_script):
    words = run_script("""
        setControl("language", "Hungarian");
        setControl("mistakes", true);
        return [["task", ""], ["task", "lemma"], ["pattern-task", "analysis"], ["task", "copy"]]
          .map(([id, task]) => (setControl(id, task), getWords()));
    """)
    assert words == [["bankok", "megír"], ["bankok"], ["megír"], []]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "Hungarian",
            {
                "-ban": ["házban"],
                "ban-": ["bankok"],
                "ban": ["házban", "bankok"],
                "-mail": ["e-mailt"],
                "PL;N": ["bankok"],
                "pl;n": ["bankok"],
                "SG N -ban": ["házban"],
                "ACC;3": ["e-mailt"],
                "bankó": ["bankok"],
                "PST": ["megír"],
                "N;PRS": [],
            },
        ),
        ("Hebrew", {"בית": ["בַּיִת"], "-פרים ס-": ["ספרים"]}),
    ],
)
def test_search_finds_affixes_reordered_tags_and_predictions(run_script, language, expected):
    script = (
        f'setControl("language", "{language}"); return {json.dumps([*expected])}.map(searchWords)'
    )
    assert dict(zip(expected, run_script(script), strict=True)) == expected


def test_pattern_search_finds_a_number(run_script):
    script = (
        'setControl("pattern-search", "#7"); return getTexts(document, "#pattern-table tbody th")'
    )
    assert run_script(script) == ["lemma #7", "copy #7", "analysis #7"]


def test_controls_and_tables_agree_after_back(browser, run_script):
    read_state = """return [
        [...document.querySelectorAll("select, input")].map((e) => [e.value, e.checked]),
        getTexts(document, ".language"),
        getWords(),
    ]"""
    before = run_script(f"""
        setControl("language", "Hungarian");
        setControl("measure", "paper");
        setControl("task", "lemma");
        setControl("mistakes", true);
        searchWords("ban");
        document.querySelector("a[href='#words']").click();
        await new Promise((resolve) => addEventListener("hashchange", resolve));
        window.isOriginalDocument = true;
        {read_state}""")
    browser.leave_and_go_back()
    assert not run_script("return window.isOriginalDocument")
    assert before[1:] == [["Hungarian", "Hungarian"], ["bankok"]]
    assert run_script(read_state) == before


@pytest.mark.parametrize("language", ["Hebrew", "Hungarian"])
def test_every_column_is_visible_at_400_pixels(browser, page, language):
    browser.open_page(page, width=400)
    hidden_count = browser.evaluate_script(f"""{REPORT_HELPERS}
        setControl("language", "{language}");
        for (const details of document.querySelectorAll("details")) details.open = true;
        for (const image of document.images) await (image.loading = "eager", image.decode());
        const cells = [...document.querySelectorAll("td")];
        return cells.filter((cell) => cell.textContent && !cell.checkVisibility()).length;
    """)
    assert (hidden_count, browser.find_overflowing_elements()) == (0, [])


def test_sweep_of_inflection_and_parse_has_accuracy_and_words(
    browser, tmp_path, write_sweep, analyze_directory
):
    forms, analyses = ["gave up", "cats"], ["give up\tV;PST", "cat\tN;PL"]
    metrics = {"language": "English", "baseline_accuracy": 0.25}
    write_sweep(
        tmp_path,
        "eng",
        ["inflection"],
        forms=analyses,
        targets=forms,
        predictions=["gived up", "cats"],
        **metrics,
    )
    write_sweep(
        tmp_path,
        "eng",
        ["parse"],
        forms=forms,
        targets=analyses,
        predictions=["give up\tPST;V", "cat\tV"],
        **metrics,
    )
    browser.open_page(write_page(analyze_directory(tmp_path), tmp_path / "report.html"))
    findings, mistakes, words, sections = browser.evaluate_script(f"""{REPORT_HELPERS}
        const mistakes = getTexts(document, ".mistake");
        setControl("task", "parse");
        return [getTexts(document, "#findings dd"), mistakes, searchWords("PL;N"), getTexts(document, "nav a")];
    """)  # noqa: E501
    assert findings[0] == (
        "Inflection matches the data in 50.0% of the test rows, "
        "against 25.0% for the rule baseline."
    )
    assert (mistakes, words) == (["gived up", "cat V"], ["cats"])
    assert sections == ["Findings", "Terms", "Accuracy", "Subwords", "Patterns", "Words"]
