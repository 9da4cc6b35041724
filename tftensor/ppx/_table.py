"""The names of the module that the FlatBuffers compiler generates for the table."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

import numpy as np

from .._native import formats

_DATA_SLOT, _SHAPE_SLOT = range(2)
_FLOAT64, _INT32 = struct.Struct("<d"), struct.Struct("<i")


class _Place(NamedTuple):
    """Programs reach for these as `table._tab.Bytes` and `table._tab.Pos`."""

    Bytes: Any
    Pos: int


class _Vector(NamedTuple):
    buffer: Any
    element: struct.Struct
    start: int  # 0 if the field is absent
    length: int

    def at(self, index: int) -> Any:
        if not self.start:
            return 0
        if not 0 <= index < self.length:
            raise IndexError(f"ppx: index {index} is out of range for length {self.length}")
        return self.element.unpack_from(self.buffer, self.start + int(index) * self.element.size)[0]

    def as_numpy(self) -> Any:
        if not self.start:
            return 0
        return np.frombuffer(self.buffer, self.element.format, self.length, self.start)


class Tensor:
    """A view of the table in a buffer. For an absent field, the value accessors give 0.

    >>> table = tft.ppx.Tensor.GetRootAs(tft.ppx.encode(tft.ones((2, 3))))
    >>> table.Shape(1), table.DataLength()
    (3, 6)
    """

    __slots__ = ("_data", "_shape", "_tab")

    @classmethod
    def GetRootAs(cls, buf: Any, offset: int = 0) -> Tensor:
        """The table at the root of the buffer."""
        table = cls()
        table.Init(buf, formats.ppx_root(buf, offset))
        return table

    GetRootAsTensor = GetRootAs

    def Init(self, buf: Any, pos: int) -> None:
        """Point at the table at that position. An offset out of bounds raises `FormatError`."""
        data, shape = formats.ppx_vectors(buf, pos)
        self._tab = _Place(buf, pos)
        self._data, self._shape = _Vector(buf, _FLOAT64, *data), _Vector(buf, _INT32, *shape)

    def Data(self, j: int) -> float:
        """Element j, in row-major order."""
        value: float = self._data.at(j)
        return value

    def DataAsNumpy(self) -> Any:
        """The elements, as a flat float64 array over the buffer."""
        return self._data.as_numpy()

    def DataLength(self) -> int:
        """The number of elements."""
        return self._data.length

    def DataIsNone(self) -> bool:
        """Whether the data is absent."""
        return not self._data.start

    def Shape(self, j: int) -> int:
        """Dim j."""
        return int(self._shape.at(j))

    def ShapeAsNumpy(self) -> Any:
        """The dims, as an int32 array over the buffer."""
        return self._shape.as_numpy()

    def ShapeLength(self) -> int:
        """The number of dims."""
        return self._shape.length

    def ShapeIsNone(self) -> bool:
        """Whether the shape is absent."""
        return not self._shape.start


def TensorStart(builder: Any) -> None:
    """Begin the table on a `flatbuffers.Builder`."""
    builder.StartObject(2)


def TensorAddData(builder: Any, data: int) -> None:
    """Give the table the offset of its vector of elements."""
    builder.PrependUOffsetTRelativeSlot(_DATA_SLOT, int(data), 0)


def TensorStartDataVector(builder: Any, numElems: int) -> int:
    """Begin a vector of that many float64."""
    return int(builder.StartVector(_FLOAT64.size, numElems, _FLOAT64.size))


def TensorAddShape(builder: Any, shape: int) -> None:
    """Give the table the offset of its vector of dims."""
    builder.PrependUOffsetTRelativeSlot(_SHAPE_SLOT, int(shape), 0)


def TensorStartShapeVector(builder: Any, numElems: int) -> int:
    """Begin a vector of that many int32."""
    return int(builder.StartVector(_INT32.size, numElems, _INT32.size))


def TensorEnd(builder: Any) -> int:
    """Finish the table, and return its offset."""
    return int(builder.EndObject())
