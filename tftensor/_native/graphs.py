"""The prototypes for capturing, replaying and storing graphs."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import addressof, byref, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from .handle import Handle, as_method
from .marshal import pack_handles
from .prototypes import action, declare, query

# What `replay` gives in place of a status, when nothing has run.
DOES_NOT_FIT, GUARD_FAILS = -1, -2


class GraphHandle(c_void_p):
    """A tft_graph that is released with this object."""

    __slots__ = ()
    __del__ = as_method(declare("graph_release", None))


class Counts(ctypes.Structure):
    """A tft_graph_counts."""

    _fields_ = (
        ("inputs", c_int),
        ("outputs", c_int),
        ("commands", c_int64),
        ("bytes", c_int64),
        ("operations", ctypes.c_double),
    )


class Facts(ctypes.Structure):
    """As binding/graphs.c gives them."""

    _fields_ = tuple((name, c_int64) for name in ("writes", "draws", "numbers", "kept_bytes"))


OnGiveUp = ctypes.CFUNCTYPE(None, c_char_p)

capture_depth: Callable[[], int] = declare("private_capture_depth", c_int, gil=True)
capture_begin = action("private_capture_begin")
capture_unwind: Callable[[int], None] = declare("private_capture_unwind", None)
capture_pause: Callable[[int], None] = declare("private_capture_pause", None, gil=True)
capture_give_up: Callable[[], None] = declare("private_capture_give_up", None)
check_guards: Callable[[int, int], int] = declare(
    "private_check_guards", c_int, c_void_p, c_int, gil=True
)
replay: Callable[[bytes], int] = declare("private_replay", c_int, gil=True)
replay_plain: Callable[[bytes], Handle] = declare("private_replay_plain", Handle, gil=True)
require: Callable[[Handle, bytes], int] = declare("private_require", c_int)
counts_of: Callable[[GraphHandle], Counts] = query("graph_get_counts", Counts, c_void_p)
save = action("graph_save")

_load = action("graph_load")
_capture_end = action("private_capture_end")
_count_older = declare("private_capture_count_older", c_int)
_list_older = action("private_capture_list_older")
_facts = declare("private_graph_facts", None, gil=True)
_version = declare("private_graph_version", c_uint64, gil=True)
_describe = action("graph_describe", c_void_p, c_void_p, c_size_t, c_void_p)
_run = action("private_graph_run")


def _addresses(handles: list[Handle]) -> Any:
    return (c_void_p * len(handles))(*map(addressof, handles))


def capture_end(
    inputs: Sequence[Handle], is_pinned: Sequence[bool], outputs: Sequence[Handle]
) -> GraphHandle:
    out, packed = GraphHandle(), pack_handles(inputs)
    _capture_end(
        byref(out), len(inputs), packed, bytes(is_pinned), len(outputs), pack_handles(outputs)
    )
    return out


def older_memory() -> list[Handle]:
    """The bytes that the open capture has touched of each storage that is older than it."""
    handles = [Handle() for _ in range(_count_older())]
    _list_older(len(handles), _addresses(handles))
    return handles


def facts_of(graph: GraphHandle) -> Facts:
    out = Facts()
    _facts(byref(out), graph)
    return out


def version_of(graph: GraphHandle, inputs: Sequence[Handle]) -> int:
    """A number that changes whenever a weight or an input is written."""
    version: int = _version(graph, pack_handles(inputs))
    return version


def run(graph: GraphHandle, inputs: Sequence[Handle], output_count: int) -> list[Handle]:
    """tft_graph_run, which copies an input whose strides are not those captured."""
    outputs = [Handle() for _ in range(output_count)]
    _run(_addresses(outputs), output_count, graph, len(inputs), pack_handles(inputs))
    return outputs


def describe(graph: GraphHandle) -> str:
    length = c_size_t()
    _describe(byref(length), None, 0, graph)
    text = ctypes.create_string_buffer(length.value + 1)
    _describe(byref(length), text, len(text), graph)
    return text.value.decode().rstrip()


def load(path: bytes) -> GraphHandle:
    out = GraphHandle()
    _load(byref(out), path)
    return out
