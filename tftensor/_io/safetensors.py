"""The safetensors format: the length of a JSON header, the header, and the elements."""

import functools
import json
import reprlib
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from .._base import result
from .._native import memory
from .._native.mapping import map_file
from .._native.marshal import as_dtype
from .._tensor import Tensor
from ..errors import FormatError
from . import float8
from .elements import chosen, is_count, located, read_elements, stored_size, write_elements

_DTYPE_NAMES = {
    "BOOL": "bool", "U8": "uint8", "U16": "uint16", "U32": "uint32", "U64": "uint64", "I8": "int8",
    "I16": "int16", "I32": "int32", "I64": "int64", "F16": "float16", "BF16": "bfloat16",
    "F32": "float32", "F64": "float64", "C64": "complex64",
}  # fmt: skip
_CODES = {name: code for code, name in _DTYPE_NAMES.items()}
_LENGTH_BYTES = 8
MOST_HEADER_BYTES = 100_000_000  # the format's own limit
_METADATA = "__metadata__"
_WIDENED_AT_ONCE = 1 << 16  # NumPy makes an 8-byte index of each


class _Entry(NamedTuple):
    start: int
    stop: int
    name: str
    code: str
    shape: list[int]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"the name {reprlib.repr(name)} occurs twice")
        found[name] = value
    return found


def parse_object(text: bytes, what: str) -> dict[str, Any]:
    try:
        parsed = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{what} is not valid JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise FormatError(f"{what} is not a JSON object")
    return parsed


def _read_header(file: IO[bytes], size: int) -> dict[str, Any]:
    start = file.read(_LENGTH_BYTES)
    length = int.from_bytes(start, "little")
    if length > MOST_HEADER_BYTES:
        raise FormatError(
            f"it starts with {start!r}, which is not the length of a safetensors header "
            f"(at most {MOST_HEADER_BYTES} bytes)"
        )
    if _LENGTH_BYTES + length > size:
        raise FormatError(f"the header takes {_LENGTH_BYTES + length} bytes, but there are {size}")
    return parse_object(file.read(length), "the header")


def _entry(name: str, fields: Any) -> _Entry:
    match fields:
        case {"dtype": str(code), "shape": list(shape), "data_offsets": [start, stop]}:
            if not is_count(start) or not is_count(stop):
                raise FormatError(f"{reprlib.repr([start, stop])} are not offsets")
            if stop < start:
                raise FormatError(f"its offsets span {stop - start} bytes")
            return _Entry(start, stop, name, code, shape)
    raise FormatError(f"it needs a dtype, a shape and two data_offsets, not {reprlib.repr(fields)}")


def _check_contents(entry: _Entry) -> None:
    """Only for an entry that is wanted, so that one which we cannot hold blocks no other."""
    if entry.code not in _DTYPE_NAMES and entry.code not in float8.ENCODINGS:
        raise FormatError(
            f"the dtype {reprlib.repr(entry.code)} is not supported; load the others with names="
        )
    width = as_dtype(_DTYPE_NAMES.get(entry.code, "uint8")).itemsize
    needed, span = stored_size(entry.shape) * width, entry.stop - entry.start
    if needed != span:
        raise FormatError(
            f"{_DTYPE_NAMES.get(entry.code, 'float8')} of shape {tuple(entry.shape)} takes "
            f"{needed} bytes, but its offsets span {span}"
        )


def _check_offsets(entries: list[_Entry], data_bytes: int) -> None:
    """They must fill the data with no gap or overlap."""
    end = 0
    for entry in sorted(entries):
        if entry.start != end:
            raise FormatError(
                f"tensor {entry.name[:200]!r} starts at byte {entry.start} of the data, not {end}"
            )
        end = entry.stop
    if end != data_bytes:
        raise FormatError(f"the tensors take {end} bytes, but there are {data_bytes}")


def _widened(file: IO[bytes], entry: _Entry) -> np.ndarray[Any, Any]:
    values = np.empty(entry.stop - entry.start, np.float32)
    for start in range(0, values.size, _WIDENED_AT_ONCE):
        block = values[start : start + _WIDENED_AT_ONCE]
        stored = np.empty(block.size, np.uint8)
        read_elements(file, stored)
        float8.values_of(entry.code).take(stored, out=block)
    return values


def _tensor(
    file: IO[bytes], origin: int, mapped: Callable[[], np.ndarray[Any, Any]], entry: _Entry
) -> Tensor:
    """What must be copied is read from the file: through the mapping it would be resident twice."""
    dtype = as_dtype(_DTYPE_NAMES.get(entry.code, "float32"))
    start, stop, width = origin + entry.start, origin + entry.stop, dtype.itemsize
    file.seek(start)
    if entry.code in float8.ENCODINGS:
        bits = _widened(file, entry)
    elif start % width:
        bits = np.empty((stop - start) // width, f"u{width}")
        read_elements(file, bits)
    else:
        bits = mapped()[start:stop].view(f"u{width}")
    return result(memory.wrap_numpy(bits.reshape(entry.shape), dtype, exclusive=True))


def read(file: IO[bytes], size: int, names: Sequence[str] | None) -> dict[str, Tensor]:
    header, origin, entries = _read_header(file, size), file.tell(), {}
    header.pop(_METADATA, None)
    wanted = chosen(header, names)
    for name, fields in header.items():
        with located(f"tensor {name[:200]!r}"):
            entries[name] = _entry(name, fields)
            if name in wanted:
                _check_contents(entries[name])
    _check_offsets(list(entries.values()), size - origin)
    mapped = functools.cache(lambda: map_file(file.fileno(), size))
    return {name: _tensor(file, origin, mapped, entries[name]) for name in wanted}


def read_metadata(file: IO[bytes], size: int) -> dict[str, str]:
    metadata = _read_header(file, size).get(_METADATA)
    if metadata is None:
        return {}
    if not isinstance(metadata, dict) or not all(isinstance(v, str) for v in metadata.values()):
        raise FormatError(f"{_METADATA} must give each key a string, not {reprlib.repr(metadata)}")
    return metadata


def write(file: IO[bytes], tensors: dict[str, Tensor]) -> None:
    if _METADATA in tensors:
        raise ValueError(f"safetensors reserves the name {_METADATA!r}")
    widest_first = sorted(tensors.items(), key=lambda item: -item[1].dtype.itemsize)  # so aligned
    header: dict[str, Any] = dict.fromkeys(tensors)
    end = 0
    for name, tensor in widest_first:
        if tensor.dtype.name not in _CODES:
            raise TypeError(f"safetensors cannot hold {name!r}, which is {tensor.dtype}")
        start, end = end, end + tensor.nbytes
        code = _CODES[tensor.dtype.name]
        header[name] = {"dtype": code, "shape": tensor.shape, "data_offsets": (start, end)}
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > MOST_HEADER_BYTES:
        raise ValueError(f"a safetensors header has at most {MOST_HEADER_BYTES} bytes")
    file.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
    for _, tensor in widest_first:
        write_elements(file, tensor)
