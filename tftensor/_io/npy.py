"""NumPy's file of one array. NumPy parses and writes the header."""

import io
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from .._native.marshal import as_dtype
from .._ops.creation import empty
from .._tensor import Tensor
from ..errors import FormatError
from .elements import read_elements, stored_size, write_elements

_MOST_HEADER_BYTES = 10_000  # NumPy's own limit


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """It reads no further: a seek back would turn a zip member's checksum off, from Python 3.12."""
    try:
        version = npy_format.read_magic(file)
        if version not in ((1, 0), (2, 0), (3, 0)):
            raise ValueError(f"version {version} is unknown")
        field = file.read(2 if version == (1, 0) else 4)
        length = int.from_bytes(field, "little")
        if length > _MOST_HEADER_BYTES:  # NumPy would read it all before refusing
            raise ValueError(f"it claims {length} bytes, and the limit is {_MOST_HEADER_BYTES}")
        start = io.BytesIO(field + file.read(length))
        # Version 3 differs from 2 only in the field names of records, which are refused anyway.
        parse = getattr(npy_format, f"read_array_header_{min(version[0], 2)}_0")
        header: tuple[tuple[int, ...], bool, np.dtype[Any]] = parse(start)
    except Exception as error:  # it is parsed as Python source, which can raise almost anything
        raise FormatError(f"the .npy header is not valid: {str(error)[:200]}") from None
    return header


def read(file: IO[bytes], size: int) -> Tensor:
    shape, is_fortran, stored_dtype = _read_header(file)
    if stored_dtype.hasobject:
        raise FormatError("it holds pickled Python objects, which are never loaded")
    try:
        dtype = as_dtype(stored_dtype)
    except TypeError as error:
        raise FormatError(str(error)) from None
    needed, left = stored_size(shape) * dtype.itemsize, size - file.tell()
    if needed != left:
        raise FormatError(f"{dtype} of shape {shape} takes {needed} bytes, but there are {left}")

    tensor = empty(shape[::-1] if is_fortran else shape, dtype=dtype)
    flat = tensor.numpy().reshape(-1)
    read_elements(file, flat)
    if not stored_dtype.isnative:
        flat.byteswap(inplace=True)
    return tensor.T if is_fortran else tensor


def write(file: IO[bytes], tensor: Tensor) -> None:
    if tensor.dtype.name == "bfloat16":
        raise TypeError("NumPy's files cannot hold bfloat16; use .safetensors or float32")
    header = {"descr": tensor.dtype.dtype.str, "fortran_order": False, "shape": tuple(tensor.shape)}
    npy_format.write_array_header_1_0(file, header)
    write_elements(file, tensor)
