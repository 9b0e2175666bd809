"""Count the lines that a reader skips or changes, for its notes."""

from dataclasses import dataclass, field

_MAX_REPORTED_LINES = 10


@dataclass
class LineCounter:
    """Counts lines of one category and records the first few line numbers."""

    count: int = 0
    listed_count: int = 0
    lines: list[int] = field(default_factory=list)

    def add_line(self, line: int) -> None:
        self.count += 1
        if line in self.lines:  # The cells of a paradigm grid share a line.
            self.listed_count += 1
        elif len(self.lines) < _MAX_REPORTED_LINES:
            self.listed_count += 1
            self.lines.append(line)

    def format_summary(self, description: str) -> str:
        plural = "s" * (self.count > 1)
        unlisted_count = self.count - self.listed_count
        remainder = f" and {unlisted_count:,} more" * (unlisted_count > 0)
        lines = f"line{'s' * (len(self.lines) > 1)} {', '.join(map(str, self.lines))}"
        return f"{self.count:,} row{plural} {description} ({lines}{remainder})"
