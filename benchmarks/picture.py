"""Render the README's explanation image from a trained Hungarian model. Requires Chromium."""

import tempfile
from pathlib import Path

import typer
from PIL import Image, ImageChops, ImageOps

import sopa
from benchmarks.trained import OUTPUT_DIRECTORY, get_or_train_run
from sopa.report.explanation.html import render_explanation_page
from tests.support.browser import run_chromium


def main(
    out: Path = OUTPUT_DIRECTORY,
    word: str = "lepkékben",
    target: Path = Path("docs/images/explanation.png"),
) -> None:
    explanation = sopa.load(get_or_train_run(out, "hun", "analysis").directory).explain(word)
    with tempfile.TemporaryDirectory() as directory:
        page, screenshot = Path(directory, "page.html"), Path(directory, "page.png")
        page.write_text(render_explanation_page([explanation], top=4), encoding="utf-8")
        window_options = "--window-size=1020,1000", "--force-device-scale-factor=2"
        run_chromium(page, f"--screenshot={screenshot}", *window_options)
        image = Image.open(screenshot).convert("RGB")
    target.parent.mkdir(parents=True, exist_ok=True)
    content = image.crop(ImageChops.invert(image).getbbox())
    ImageOps.expand(content, 32, "white").save(target, optimize=True)


if __name__ == "__main__":
    typer.run(main)
