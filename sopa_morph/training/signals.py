"""Raise one exception, which no library catches, for Ctrl-C, SIGTERM and a closed terminal."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

HANGUP = [number for number in signal.Signals if number.name == "SIGHUP"]
"""Empty on Windows, which has no such signal."""

_received: list[int] = []


class Interrupted(BaseException):
    """Neither KeyboardInterrupt nor SystemExit, whose exit status Lightning would replace."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(f"Stopped by {signal.Signals(signal_number).name}")
        self.signal_number, self.exit_status = signal_number, 128 + signal_number


def raise_if_interrupted() -> None:
    """Raise again, in case a finalizer or compiled code discarded the exception."""
    if _received:
        raise Interrupted(_received[0])


def _raise_once(signal_number: int, _frame: object) -> None:
    # A second signal must not abort the cleanup.
    if not _received:
        _received.append(signal_number)
        raise Interrupted(signal_number)


@contextmanager
def handle_signals(*numbers: signal.Signals) -> Iterator[None]:
    """Within the block, these signals raise `Interrupted`."""
    # Under nohup, SIGHUP stays ignored.
    handled = [n for n in numbers if n not in HANGUP or signal.getsignal(n) != signal.SIG_IGN]
    previous_handlers = {number: signal.signal(number, _raise_once) for number in handled}
    try:
        yield
        raise_if_interrupted()
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        _received.clear()
