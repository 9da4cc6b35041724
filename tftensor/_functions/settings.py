"""Threads, memory, and facts about the loaded library."""

import os
from typing import Any, SupportsIndex

from .._native import calls, library
from .._native.marshal import c_count

__all__ = [
    "empty_cache", "get_cache_limit", "get_include", "get_library_dir", "get_num_threads", "info",
    "memory_stats", "set_cache_limit", "set_num_threads",
]  # fmt: skip


def set_num_threads(count: SupportsIndex) -> None:
    """Set how many threads one operation may use, from 1 to 256. Results do not depend on it."""
    calls.set_num_threads(c_count(count, 31, "the number of threads"))


def get_num_threads() -> int:
    """How many threads one operation may use."""
    return calls.get_num_threads()


def set_cache_limit(size: SupportsIndex) -> None:
    """Set the most bytes of freed memory that are kept for reuse. The default is 1 GiB."""
    calls.set_cache_limit(c_count(size, 63, "the cache limit"))


def get_cache_limit() -> int:
    """The most bytes of freed memory that are kept for reuse."""
    return calls.get_cache_limit()


def empty_cache() -> None:
    """Return the memory that is kept for reuse to the system."""
    calls.empty_cache()


def memory_stats() -> dict[str, int]:
    """`live_arrays` (handles), `live_bytes` (their memory, if ours) and `cached_bytes`."""
    return calls.memory_stats()


def info() -> dict[str, Any]:
    """The loaded `library`'s path and `version`, the `isa` in use, and the number of `threads`."""
    return {
        "library": library.path,
        "version": library.version,
        "isa": calls.isa().decode(),
        "threads": get_num_threads(),
    }


def get_include() -> str:
    """The folder that holds libtensor.h."""
    return os.path.join(library.PACKAGED_FOLDER, "include")


def get_library_dir() -> str:
    """The folder that holds the loaded libtensor.so."""
    return os.path.dirname(library.path)
