"""Graphs in .tftg files, which C programs can run too."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from .._base import Tensor, result
from .._capturing import current_recording
from .._native import graphs
from .._ops.creation import to_tensor
from ..autograd._primitive import is_recorded
from .arguments import Arguments, adopted
from .capture import Capture
from .replay import Call

Path = str | os.PathLike[str]


def _c_path(name: str, path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{name}: the path holds a null character")
    return encoded


class Graph:
    """Captured work. Call it with a tensor for each input; `str` lists its commands.

    It gives its one output, or else a tuple. Any number of threads may call it at once.
    """

    def __init__(self, handle: graphs.GraphHandle) -> None:
        self._handle, self._counts = handle, graphs.counts_of(handle)

    @property
    def commands(self) -> int:
        """How many each call runs."""
        return int(self._counts.commands)

    @property
    def operations(self) -> float:
        """Roughly how many steps on elements, such as multiply-adds, each call takes."""
        return float(self._counts.operations)

    @property
    def working_bytes(self) -> int:
        """What each call allocates, for its temporaries and outputs."""
        return int(self._counts.bytes)

    def __call__(self, *inputs: Any) -> Any:
        tensors = [to_tensor(each) for each in inputs]
        if any(map(is_recorded, tensors)):
            raise RuntimeError("a Graph has no gradient; detach() its inputs first")
        held = [x._handle for x in tensors]
        like = tensors[0] if tensors else Tensor
        made = [result(each, like) for each in graphs.run(self._handle, held, self._counts.outputs)]
        return made[0] if len(made) == 1 else tuple(made)

    def __str__(self) -> str:
        return graphs.describe(self._handle)

    def __repr__(self) -> str:
        return f"<{str(self).splitlines()[0]}>"


def _own_copy(example: Any) -> Any:
    """A file's inputs have no gaps, and share no memory."""
    x = adopted(example)
    if not isinstance(x, Tensor):
        return x
    return x.detach().clone().requires_grad_(x.requires_grad)


def export(path: Path, function: Callable[..., Any], /, *example_inputs: Any) -> None:
    """Call a function or a module, and write its work and its weights to a .tftg file.

    The tensors among the examples become the graph's inputs, with their shapes and dtypes, and
    those in the result its outputs. The file is replaced whole or not at all.
    """
    target, call = (
        _c_path("export", path),
        Call(function, tuple(map(_own_copy, example_inputs)), {}),
    )
    if not callable(function):
        raise TypeError(f"export: needs a function or a module, not {type(function).__name__}")
    if current_recording():
        raise RuntimeError("export: cannot run within a compiled function")
    os.stat(os.path.dirname(path) or ".")  # a missing folder fails before the work
    outcome = Capture(call, Arguments(call.args, {}), for_file=True).run()
    if outcome.guards is None:  # the first call may only have filled a cache
        outcome = Capture(call, Arguments(call.args, {}), for_file=True).run()
    if outcome.replay is None:
        reason, file, line = outcome.obstacle or ("", "", 0)
        raise RuntimeError(f"export: cannot capture it, since {reason} ({file}, line {line})")
    effects = outcome.replay.effects
    if effects.updates or any(was_there for _, was_there in effects.grads_read):
        raise RuntimeError("export: a file cannot hold an optimiser's step, or an earlier grad")
    graphs.save(outcome.replay.graph, target)


def load_graph(path: Path) -> Graph:
    """Map a .tftg file. One that is damaged raises FormatError."""
    target = _c_path("load_graph", path)
    open(path, "rb").close()  # for Python's own FileNotFoundError and the like
    return Graph(graphs.load(target))
