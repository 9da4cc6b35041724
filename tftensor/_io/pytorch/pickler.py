"""Pickles tensors as PyTorch does, under its names, although it may not be installed."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from ..._base import result
from ..._native import storage
from ..._native.calls import Dims
from ..._ops import importing
from ..._tensor import Tensor
from ...dtypes import Dtype
from . import plain_values
from .vocabulary import STORAGE_CLASSES, UNTYPED_STORAGE, Dialect

_PROTOCOL = 2  # the only one that PyTorch reads with weights_only


def _global(name: str) -> bytes:
    return pickle.GLOBAL + "{0}\n{2}\n".format(*name.rpartition(".")).encode()


def _number(value: int) -> bytes:
    return pickle.dumps(value, _PROTOCOL)[2:-1]


def _text(value: str) -> bytes:
    encoded = value.encode()
    return pickle.BINUNICODE + len(encoded).to_bytes(4, "little") + encoded


def _tuple(*parts: bytes) -> bytes:
    return pickle.MARK + b"".join(parts) + pickle.TUPLE


_NO_HOOKS = _global("collections.OrderedDict") + pickle.EMPTY_TUPLE + pickle.REDUCE


@dataclass(eq=False)
class _Span:
    """A range of the elements of a tensor's storage."""

    tensor: Tensor
    start: int
    stop: int
    key: int | None = None

    def elements(self) -> Tensor:
        handle = self.tensor._handle
        shift = self.start - storage.offset(handle)
        return result(storage.restride(handle, shift, (self.stop - self.start,), (1,)))

    def persistent_id(self) -> bytes:
        dtype, count = self.tensor._layout.dtype, self.stop - self.start
        if dtype in STORAGE_CLASSES:
            name = f"torch.{STORAGE_CLASSES[dtype]}"
        else:
            name, count = UNTYPED_STORAGE, count * dtype.itemsize
        device = str(self.tensor.device)
        place = device if device.startswith("cuda") else "cpu"  # PyTorch has no OpenCL
        fields = _text("storage"), _global(name), _text(str(self.key)), _text(place), _number(count)
        return _tuple(*fields) + pickle.BINPERSID


def _span_of(tensor: Tensor) -> _Span:
    start = storage.offset(tensor._handle)
    reach = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.strides, strict=True))
    return _Span(tensor, start, start + reach + 1 if tensor.numel() else start)


def _merged(spans: list[_Span]) -> dict[_Span, _Span]:
    """For each, the union of those that overlap it. So a slice costs only its own range."""
    unions: dict[_Span, _Span] = {}
    latest: dict[object, _Span] = {}
    for span in sorted(spans, key=lambda span: span.start):
        memory = storage.identity(span.tensor._handle), span.tensor._layout.dtype
        union = latest.get(memory)
        if union is None or union.stop <= span.start:
            union = latest[memory] = _Span(span.tensor, span.start, span.stop)
        union.stop = max(union.stop, span.stop)
        unions[span] = union
    return unions


class Pickler(pickle._Pickler):
    """The pickler written in C insists on importing each global.

    With `portable`, NumPy's values become tensors and numbers, which PyTorch reads by default, and
    what loading would refuse is refused now.
    """

    write: Any
    memo: dict[int, Any]

    def __init__(self, dialect: Dialect, portable: bool = False) -> None:
        self._pieces: list[bytes | _Span] = []  # where a tensor lies is known only at the end
        super().__init__(SimpleNamespace(write=self._pieces.append), _PROTOCOL)
        self._dialect, self._portable = dialect, portable

    def pickled(self, content: object) -> tuple[bytes, list[Tensor]]:
        """The pickle, and the elements of the storages, whose keys are their positions."""
        try:
            self.dump(content)
            unions = _merged([piece for piece in self._pieces if isinstance(piece, _Span)])
            parts: list[bytes] = []
            storages: list[Tensor] = []
            for piece in self._pieces:
                if isinstance(piece, _Span):
                    union = unions[piece]
                    if union.key is None:
                        union.key = len(storages)
                        storages.append(union.elements())
                    piece = union.persistent_id() + _number(piece.start - union.start)
                parts.append(piece)
            return b"".join(parts), storages
        finally:
            self._pieces.clear()
            self.clear_memo()

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        dialect = self._dialect
        if id(obj) in self.memo:
            super().save(obj)  # type: ignore[misc]
        elif isinstance(obj, Tensor):
            self._save_tensor(obj)
        elif isinstance(obj, Dtype):
            self.write(_global(f"torch.{obj.name}"))
        elif isinstance(obj, (dialect.size, Dims)):
            self._save_call("torch.Size", _tuple(*map(_number, obj)))
        elif isinstance(obj, (dialect.device, Dialect.device)):
            kind, _, index = str(obj).partition(":")
            self._save_call("torch.device", _text(kind), _number(int(index)) if index else b"")
        elif self._portable and isinstance(obj, np.ndarray):
            self._save_tensor(result(importing.share(obj)))
        elif self._portable and isinstance(obj, np.number | np.bool_):
            self.save(obj.item())
        else:
            super().save(obj)  # type: ignore[misc]

    def save_global(self, obj: Any, name: str | None = None) -> None:
        known = f"{obj.__module__}.{name or obj.__qualname__}"
        if self._portable and known not in plain_values.CONSTRUCTORS:
            raise TypeError(f"a PyTorch file holds tensors and plain values, but not {known}")
        super().save_global(obj, name)  # type: ignore[misc]

    def reducer_override(self, obj: Any) -> Any:
        """The table of types would take a function past `save_global` as it is overridden here."""
        if self._portable and isinstance(obj, FunctionType):
            return obj.__qualname__
        return NotImplemented

    def _save_call(self, name: str, *arguments: bytes) -> None:
        self.write(_global(name) + _tuple(*arguments) + pickle.REDUCE)

    def _write_rebuilding(self, tensor: Tensor, requires_grad: bool, between: Any = None) -> None:
        """The function that makes the tensor, then any class, then the function's arguments."""
        values, dtype = result(tensor._handle), tensor._layout.dtype
        if min(values.strides, default=0) < 0 or not values.numel():  # PyTorch has no such strides
            values = result(importing.copy(values, None))
        is_typed = dtype in STORAGE_CLASSES
        self.write(_global(f"torch._utils._rebuild_tensor_v{2 if is_typed else 3}"))
        if between is self._dialect.tensor:
            self.write(_global("torch.Tensor"))
        elif between is not None:
            self.save(between)
        self.write(pickle.MARK)
        self._pieces.append(_span_of(values))
        self.write(_tuple(*map(_number, values.shape)) + _tuple(*map(_number, values.strides)))
        self.write(_number(requires_grad) + _NO_HOOKS)
        self.write(pickle.TUPLE if is_typed else _global(f"torch.{dtype.name}") + pickle.TUPLE)

    def _save_tensor(self, tensor: Tensor) -> None:
        attributes = {} if self._portable else getattr(tensor, "__dict__", {})
        cls = type(tensor)
        is_users = not self._portable and cls.__module__.partition(".")[0] != "tftensor"
        if isinstance(tensor, Dialect.parameter):
            name = "torch._utils._rebuild_parameter" + ("_with_state" if attributes else "")
            self.write(_global(name) + pickle.MARK)
            self._write_rebuilding(tensor, False)
            self.write(pickle.REDUCE + _number(tensor.requires_grad) + _NO_HOOKS)
            if attributes:
                self.save(attributes)
            self.write(pickle.TUPLE)
        elif attributes or is_users:
            self.write(_global("torch._tensor._rebuild_from_type_v2") + pickle.MARK)
            self._write_rebuilding(
                tensor, tensor.requires_grad, cls if is_users else self._dialect.tensor
            )
            self.save(attributes)
            self.write(pickle.TUPLE)
        else:
            self._write_rebuilding(tensor, tensor.requires_grad)
        self.write(pickle.REDUCE)
        self.memoize(tensor)  # type: ignore[attr-defined]
