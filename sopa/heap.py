"""Tune glibc's allocator for tensors that are allocated and freed at every step."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def _load_glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def retain_freed_memory() -> None:
    """Keep up to 128 MB of freed memory, whose pages each step would otherwise fault in again."""
    if glibc := _load_glibc():
        glibc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
        glibc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)


def trim_heap() -> None:
    """Batches of many shapes leave 100 MB of fragments in the heap, which Polars cannot use."""
    if glibc := _load_glibc():
        glibc.malloc_trim(0)
