"""NumPy's zip archive of .npy files."""

import zipfile
import zlib
from typing import IO

from .._tensor.tensor import Tensor
from ..errors import FormatError
from . import npy

_MOST_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
_MOST_NAME_BYTES = 65535 - len(".npy")
# RuntimeError is for encryption and unknown features, and ValueError for names that are no UTF-8.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def _check_sizes(members: list[zipfile.ZipInfo], size: int) -> None:
    """So that the archive cannot claim more memory than its bytes could fill."""
    if sum(member.compress_size for member in members) > size:
        raise FormatError(f"the members claim more than the archive's {size} bytes")
    for member in members:
        if not 0 <= member.header_offset < size:
            raise FormatError(f"{member.filename!r} lies outside the archive")
        if member.compress_type not in _MOST_EXPANSION:
            raise FormatError(f"{member.filename!r} is neither stored nor deflated")
        if member.file_size > member.compress_size * _MOST_EXPANSION[member.compress_type]:
            raise FormatError(
                f"{member.filename!r} cannot hold {member.file_size} bytes "
                f"in {member.compress_size}"
            )


def _read_members(archive: zipfile.ZipFile, size: int) -> dict[str, Tensor]:
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    _check_sizes(members, size)
    tensors = {}
    for member in members:
        name = member.filename.removesuffix(".npy")
        if name in tensors:
            raise FormatError(f"the name {name!r} occurs twice")
        try:
            with archive.open(member) as file:
                tensors[name] = npy.read(file, member.file_size)
        except FormatError as error:
            raise type(error)(f"{member.filename!r}: {error}") from None
    return tensors


def read(file: IO[bytes], size: int) -> dict[str, Tensor]:
    try:
        with zipfile.ZipFile(file) as archive:
            return _read_members(archive, size)
    except FormatError:
        raise
    except _DAMAGE as error:
        cause = str(error) or "it ends too soon"
        raise FormatError(f"the zip archive is cut short or damaged: {cause}") from None


def write(file: IO[bytes], tensors: dict[str, Tensor]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, tensor in tensors.items():
            if "\0" in name or len(name.encode()) > _MOST_NAME_BYTES:
                raise ValueError(
                    f"save: a name in a .npz file has no NUL and at most {_MOST_NAME_BYTES} bytes, "
                    f"unlike {name[:40]!r}"
                )
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write(member, tensor)
