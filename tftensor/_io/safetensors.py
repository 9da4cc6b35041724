"""The safetensors format: the length of a JSON header, the header, and the elements."""

import json
import reprlib
from typing import IO, Any, NamedTuple

import numpy as np

from .._native import memory
from .._native.mapping import map_file
from .._native.marshal import as_dtype
from .._tensor.base import result
from .._tensor.tensor import Tensor
from ..dtypes import Dtype
from ..errors import FormatError
from .elements import is_count, stored_size, write_elements

_DTYPE_NAMES = {
    "BOOL": "bool", "U8": "uint8", "U16": "uint16", "U32": "uint32", "U64": "uint64", "I8": "int8",
    "I16": "int16", "I32": "int32", "I64": "int64", "F16": "float16", "BF16": "bfloat16",
    "F32": "float32", "F64": "float64", "C64": "complex64",
}  # fmt: skip
_CODES = {name: code for code, name in _DTYPE_NAMES.items()}
_LENGTH_BYTES = 8
_MOST_HEADER_BYTES = 100_000_000  # the format's own limit
_METADATA = "__metadata__"


class _Entry(NamedTuple):
    start: int
    stop: int
    name: str
    dtype: Dtype
    shape: list[int]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"the name {reprlib.repr(name)} occurs twice")
        found[name] = value
    return found


def _read_header(file: IO[bytes], size: int) -> dict[str, Any]:
    start = file.read(_LENGTH_BYTES)
    length = int.from_bytes(start, "little")
    if length > _MOST_HEADER_BYTES:
        raise FormatError(
            f"it starts with {start!r}, which is not the length of a safetensors header "
            f"(at most {_MOST_HEADER_BYTES} bytes)"
        )
    if _LENGTH_BYTES + length > size:
        raise FormatError(f"the header takes {_LENGTH_BYTES + length} bytes, but there are {size}")
    try:
        header = json.loads(file.read(length).decode(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"the header is not valid JSON: {error}") from None
    if not isinstance(header, dict):
        raise FormatError("the header is not a JSON object")
    return header


def _entry(name: str, fields: Any) -> _Entry:
    match fields:
        case {"dtype": str(code), "shape": list(shape), "data_offsets": [start, stop]}:
            if code not in _DTYPE_NAMES:
                raise FormatError(f"the dtype {reprlib.repr(code)} is not supported")
            if not is_count(start) or not is_count(stop):
                raise FormatError(f"{reprlib.repr([start, stop])} are not offsets")
            dtype = as_dtype(_DTYPE_NAMES[code])
            needed = stored_size(shape) * dtype.itemsize
            if needed != stop - start:
                raise FormatError(
                    f"{dtype} of shape {tuple(shape)} takes {needed} bytes, "
                    f"but its offsets span {stop - start}"
                )
            return _Entry(start, stop, name, dtype, shape)
    raise FormatError(f"it needs a dtype, a shape and two data_offsets, not {reprlib.repr(fields)}")


def _entries(header: dict[str, Any], data_bytes: int) -> list[_Entry]:
    """They must fill the data with no gap or overlap."""
    entries = []
    header.pop(_METADATA, None)
    for name, fields in header.items():
        try:
            entries.append(_entry(name, fields))
        except FormatError as error:
            raise type(error)(f"tensor {name[:200]!r}: {error}") from None
    end = 0
    for entry in sorted(entries):
        if entry.start != end:
            raise FormatError(
                f"tensor {entry.name[:200]!r} starts at byte {entry.start} of the data, not {end}"
            )
        end = entry.stop
    if end != data_bytes:
        raise FormatError(f"the tensors take {end} bytes, but there are {data_bytes}")
    return entries


def _tensor(data: np.ndarray[Any, Any], entry: _Entry) -> Tensor:
    """Over the mapped bytes, or over a copy if they are not aligned for the dtype."""
    bits = data[entry.start : entry.stop].view(f"u{entry.dtype.itemsize}")
    return result(memory.wrap_numpy(bits.reshape(entry.shape), entry.dtype))


def read(file: IO[bytes], size: int) -> dict[str, Tensor]:
    header = _read_header(file, size)
    entries = _entries(header, size - file.tell())
    data = map_file(file.fileno(), size)[file.tell() :]
    return {entry.name: _tensor(data, entry) for entry in entries}


def write(file: IO[bytes], tensors: dict[str, Tensor]) -> None:
    if _METADATA in tensors:
        raise ValueError(f"save: safetensors reserves the name {_METADATA!r}")
    widest_first = sorted(tensors.items(), key=lambda item: -item[1].dtype.itemsize)  # so aligned
    header: dict[str, Any] = dict.fromkeys(tensors)
    end = 0
    for name, tensor in widest_first:
        if tensor.dtype.name not in _CODES:
            raise TypeError(f"save: safetensors cannot hold {name!r}, which is {tensor.dtype}")
        start, end = end, end + tensor.nbytes
        code = _CODES[tensor.dtype.name]
        header[name] = {"dtype": code, "shape": tensor.shape, "data_offsets": (start, end)}
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > _MOST_HEADER_BYTES:
        raise ValueError(f"save: a safetensors header has at most {_MOST_HEADER_BYTES} bytes")
    file.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
    for _, tensor in widest_first:
        write_elements(file, tensor)
