"""Reading GGUF: typed metadata, a list of tensors, and their aligned bytes."""

import itertools
import math
import struct
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from .._base import Tensor, result
from .._native import memory
from .._native.mapping import map_file
from .._native.marshal import as_dtype
from .._native.quantization import FORMATS
from .._ops.quantization import QuantizedTensor
from ..dtypes import Dtype, uint8
from ..errors import FormatError
from .elements import chosen, located, stored_size

_DTYPE_NAMES = {
    0: "float32", 1: "float16", 24: "int8", 25: "int16", 26: "int32", 27: "int64", 28: "float64",
    30: "bfloat16",
}  # fmt: skip
# Also those that we lack, so that a refusal can name them.
_FORMAT_NAMES = {
    2: "q4_0", 3: "q4_1", 6: "q5_0", 7: "q5_1", 8: "q8_0", 9: "q8_1", 10: "q2_k", 11: "q3_k",
    12: "q4_k", 13: "q5_k", 14: "q6_k", 15: "q8_k", 16: "iq2_xxs", 17: "iq2_xs", 18: "iq3_xxs",
    19: "iq1_s", 20: "iq4_nl", 21: "iq3_s", 22: "iq2_s", 23: "iq4_xs", 29: "iq1_m", 34: "tq1_0",
    35: "tq2_0", 39: "mxfp4", 40: "nvfp4", 41: "q1_0",
}  # fmt: skip
# The types of metadata, with struct's code for each that is a number.
_NUMBERS = {
    0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d",
}  # fmt: skip
_STRING, _ARRAY = 8, 9
_MOST_HEADER_BYTES = 100_000_000  # as in safetensors; a large vocabulary takes a tenth of that
_MOST_NESTING = 16
_DEFAULT_ALIGNMENT = 32


class _Entry(NamedTuple):
    shape: list[int]
    code: int
    offset: int


class _Span(NamedTuple):
    """Where a tensor lies in the file, and as which array."""

    start: int
    stop: int
    shape: list[int]
    dtype: Dtype
    format: str | None


class _Header:
    """Reads fields in turn. A length is checked against what is left before it is believed."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size, self.position = file, size, 0

    def require(self, count: int) -> None:
        end = self.position + count
        if end > self._size:
            raise FormatError(f"the header takes at least {end} bytes, but there are {self._size}")
        if end > _MOST_HEADER_BYTES:
            raise FormatError(f"a header has at most {_MOST_HEADER_BYTES} bytes, not {end}")

    def take(self, count: int) -> bytes:
        self.require(count)
        data = self._file.read(count)
        if len(data) != count:
            raise FormatError("it was cut short while it was being read")
        self.position += count
        return data

    def integer(self, width: int) -> int:
        return int.from_bytes(self.take(width), "little")

    def name(self, taken: dict[str, Any]) -> str:
        data = self.take(self.integer(8))
        try:
            name = data.decode()
        except UnicodeDecodeError:
            raise FormatError(f"the name {data[:200]!r} is not UTF-8") from None
        if name in taken:
            raise FormatError(f"the name {name[:200]!r} occurs twice")
        return name

    def values(self, kind: int, count: int, depth: int = 0) -> list[Any]:
        if kind in _NUMBERS:
            data = self.take(count * struct.calcsize(f"<{_NUMBERS[kind]}"))
            return list(struct.unpack(f"<{count}{_NUMBERS[kind]}", data))
        if kind not in (_STRING, _ARRAY):
            raise FormatError(f"{kind} is not a type of value")
        self.require(8 * count)  # each has a length
        if kind == _STRING:  # a token may be part of a character
            texts = (self.take(self.integer(8)) for _ in range(count))
            return [text.decode(errors="surrogateescape") for text in texts]
        if depth == _MOST_NESTING:
            raise FormatError(f"arrays are nested more than {_MOST_NESTING} deep")
        return [self.values(self.integer(4), self.integer(8), depth + 1) for _ in range(count)]


def _read_start(header: _Header) -> tuple[dict[str, Any], int]:
    """The metadata, and the number of tensors."""
    if (magic := header.take(4)) != b"GGUF":
        raise FormatError(f"it starts with {magic!r}, not b'GGUF'")
    if (version := header.integer(4)) not in (2, 3):
        what = "big-endian GGUF" if version in (2 << 24, 3 << 24) else f"GGUF version {version}"
        raise FormatError(f"{what} is not supported")
    tensor_count, key_count = header.integer(8), header.integer(8)
    metadata: dict[str, Any] = {}
    for _ in range(key_count):
        key = header.name(metadata)
        with located(f"key {key[:200]!r}"):
            (metadata[key],) = header.values(header.integer(4), 1)
    return metadata, tensor_count


def _read_entries(header: _Header, count: int) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for _ in range(count):
        name = header.name(entries)
        with located(f"tensor {name[:200]!r}"):
            rank = header.integer(4)
            fastest_first = struct.unpack(f"<{rank}Q", header.take(8 * rank))
            entries[name] = _Entry([*reversed(fastest_first)], header.integer(4), header.integer(8))
    return entries


def _alignment(metadata: dict[str, Any]) -> int:
    alignment = metadata.get("general.alignment", _DEFAULT_ALIGNMENT)
    if type(alignment) is not int or alignment <= 0 or alignment.bit_count() != 1:
        raise FormatError("general.alignment is not a power of two")
    return alignment


def _span(entry: _Entry, origin: int, alignment: int, size: int) -> _Span:
    """Only for an entry that is wanted, so that one which we cannot hold blocks no other."""
    shape, name = entry.shape, _FORMAT_NAMES.get(entry.code)
    stored_size(shape)
    if entry.code in _DTYPE_NAMES:
        dtype = as_dtype(_DTYPE_NAMES[entry.code])
    elif name in FORMATS:
        block = FORMATS[name]
        if not shape or shape[-1] % block.values:
            raise FormatError(f"shape {tuple(shape)} has no whole blocks of {name} in a row")
        dtype, shape = uint8, [*shape[:-1], shape[-1] // block.values * block.nbytes]
    else:
        raise FormatError(
            f"the format {name or entry.code} is not supported; load the others with names="
        )
    if entry.offset % alignment:
        raise FormatError(f"its offset {entry.offset} is not a multiple of {alignment}")
    start = origin + entry.offset
    stop = start + stored_size(shape) * dtype.itemsize
    if stop > size:
        raise FormatError(f"it ends at byte {stop}, but there are {size}")
    return _Span(start, stop, shape, dtype, name)


def _check_apart(spans: dict[str, _Span]) -> None:
    """A write to one tensor must not change another."""
    in_order = sorted((s.start, s.stop, name) for name, s in spans.items() if math.prod(s.shape))
    for (_, stop, first), (start, _, second) in itertools.pairwise(in_order):
        if start < stop:
            raise FormatError(f"tensors {first[:200]!r} and {second[:200]!r} overlap")


def _tensor(mapped: np.ndarray[Any, Any], span: _Span) -> Tensor | QuantizedTensor:
    bits = mapped[span.start : span.stop].view(f"u{span.dtype.itemsize}").reshape(span.shape)
    tensor = result(memory.wrap_numpy(bits, span.dtype, exclusive=True))
    return QuantizedTensor(tensor, span.format) if span.format else tensor


def read_metadata(file: IO[bytes], size: int) -> dict[str, Any]:
    return _read_start(_Header(file, size))[0]


def read(
    file: IO[bytes], size: int, names: Sequence[str] | None
) -> dict[str, Tensor | QuantizedTensor]:
    header = _Header(file, size)
    metadata, count = _read_start(header)
    entries, alignment = _read_entries(header, count), _alignment(metadata)
    origin, spans = header.position + -header.position % alignment, {}
    for name, entry in chosen(entries, names).items():
        with located(f"tensor {name[:200]!r}"):
            spans[name] = _span(entry, origin, alignment, size)
    _check_apart(spans)
    mapped = map_file(file.fileno(), size)
    return {name: _tensor(mapped, span) for name, span in spans.items()}
