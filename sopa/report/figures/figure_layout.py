"""A figure laid out in inches from its top left corner, and the style that all figures share."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.transforms import Affine2D

from sopa.data.text import escape_control_characters

TEXT_COLOUR, MUTED_COLOUR, GRID_COLOUR = "#1a1a1a", "#595959", "#d9d9d9"
# The Okabe-Ito palette, which is colour-blind safe.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777")
MARGIN = 0.12

_DPI = 200
_MAX_PIXELS = 30e6
_CAPTION_SIZE = 7.0
_CAPTION_LEADING = 0.135

Box = tuple[float, float, float, float]
"""Left, top, width, height."""


@contextmanager
def use_figure_style(fonts: Sequence[str]) -> Iterator[None]:
    """Apply the shared style, overriding matplotlibrc. Draw and render inside this context."""
    style: Any = {
        **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
        "font.family": [*fonts, "sans-serif"],
        "font.size": 8,
        "text.color": TEXT_COLOUR,
        "text.hinting": "no_hinting",
        # A subword may contain two dollar signs.
        "text.parse_math": False,
        "hatch.linewidth": 0.5,
        "axes.linewidth": 0.6,
        "axes.edgecolor": MUTED_COLOUR,
        "xtick.color": MUTED_COLOUR,
        "xtick.labelsize": 7,
        "xtick.major.width": 0.6,
        "xtick.major.size": 2.5,
        "xtick.major.pad": 2,
        "legend.frameon": False,
        "legend.fontsize": 7.5,
        # Keep text as text elements, so that the viewer can search, edit and shape it.
        "svg.fonttype": "none",
        "svg.hashsalt": "sopa-morph",
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        # The analysis reports missing characters once, instead of once per glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class FigureLayout:
    """A figure built from top to bottom. `bottom` is the y offset of the next element."""

    def __init__(self) -> None:
        self.figure = Figure(dpi=_DPI)
        self._renderer = FigureCanvasAgg(self.figure).get_renderer()
        self._flip_transform = Affine2D()
        self._inch_transform = self._flip_transform + self.figure.dpi_scale_trans
        self._axes: list[tuple[Axes, Box]] = []
        self.width, self.bottom = 1.0, MARGIN
        self.caption = ""

    def measure_text_width(
        self, texts: Iterable[str], size: float = 8, bold: bool = False
    ) -> float:
        """Return the width of the widest of `texts`, in inches."""
        font = FontProperties(size=size, weight="bold" if bold else "normal")
        get_extent = self._renderer.get_text_width_height_descent
        return (
            max(get_extent(escape_control_characters(text), font, False)[0] for text in set(texts))
            / _DPI
        )

    def draw_text(self, x: float, y: float, text: str, size: float = 8, **style: Any) -> None:
        """Draw one line of text, with its lower-case letters centred near `y`."""
        baseline = y + size / 72 * 0.34
        self.figure.text(
            x,
            baseline,
            escape_control_characters(text),
            size=size,
            transform=self._inch_transform,
            **style,
        )

    def draw_boxes(self, boxes: Sequence[Box], **style: Any) -> None:
        corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
        if corners:
            style = {"linewidth": 0, "zorder": -1} | style
            self.figure.add_artist(PolyCollection(corners, transform=self._inch_transform, **style))

    def add_axes(self, box: Box) -> Axes:
        """Add axes that show only the bottom spine and its ticks."""
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="none", yticks=[], axisbelow=True)
        axes.spines[["top", "left", "right"]].set_visible(False)
        self._axes.append((axes, box))
        return axes

    def draw_title(self, text: str, width: float) -> None:
        self.width = width
        self._draw_paragraph(text, 9.5, 0.18, bold=True)
        self.bottom += 0.06

    def draw_legend(self, handles: Sequence[Any]) -> None:
        """Draw a legend in the fewest rows that fit the width."""
        labels = [escape_control_characters(handle.get_label()) for handle in handles]
        widths = [self.measure_text_width([label], 7.5) + 0.42 for label in labels]
        available_width = self.width - 2 * MARGIN
        column_count = (
            len(labels)
            if sum(widths) <= available_width
            else max(1, int(available_width // max(widths)))
        )
        legend = Legend(
            self.figure,
            handles,
            labels,
            ncols=column_count,
            loc="upper left",
            bbox_to_anchor=(MARGIN, self.bottom),
            bbox_transform=self._inch_transform,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.5,
            handletextpad=0.5,
            columnspacing=1.6,
        )
        self.figure.add_artist(legend)
        self.bottom += 0.16 * -(-len(labels) // column_count) + 0.06

    def finish(self, caption: str) -> "FigureLayout":
        """Draw the caption, and resize the figure to its content."""
        self.caption = caption
        self._draw_paragraph(caption, _CAPTION_SIZE, _CAPTION_LEADING, color=MUTED_COLOUR)
        height = self.bottom + MARGIN
        self.figure.set_size_inches(self.width, height)
        self._flip_transform.scale(1, -1).translate(0, height)
        for axes, (x, y, w, h) in self._axes:
            axes.set_position((x / self.width, 1 - (y + h) / height, w / self.width, h / height))
        return self

    def render(self, file_format: str) -> bytes:
        """Render deterministically in `file_format`, which is `png` or `svg`."""
        dpi = min(_DPI, (_MAX_PIXELS / self.figure.get_size_inches().prod()) ** 0.5)
        settings: Any = {"metadata": {"Date": None}} if file_format == "svg" else {}
        with io.BytesIO() as file:
            self.figure.savefig(file, format=file_format, dpi=dpi, **settings)
            return file.getvalue()

    def _draw_paragraph(
        self, text: str, size: float, leading: float, bold: bool = False, **style: Any
    ) -> None:
        space_width = self.measure_text_width(["x x"], size, bold) - self.measure_text_width(
            ["xx"], size, bold
        )
        lines: list[list[str]] = []
        available_width = 0.0
        for word in text.split(" "):
            word_width = self.measure_text_width([word], size, bold) + space_width
            if word_width > available_width:
                lines.append([])
                available_width = self.width - 2 * MARGIN
            lines[-1].append(word)
            available_width -= word_width
        for line in lines:
            weight = "bold" if bold else "normal"
            self.draw_text(
                MARGIN, self.bottom + leading / 2, " ".join(line), size, weight=weight, **style
            )
            self.bottom += leading
