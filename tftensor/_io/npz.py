"""NumPy's zip archive of .npy files."""

import zipfile
import zlib
from collections.abc import Sequence
from typing import IO

from .._tensor import Tensor
from ..errors import FormatError
from . import npy
from .elements import chosen, located

_MOST_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
_MOST_NAME_BYTES = 65535 - len(".npy")
# RuntimeError is for encryption and unknown features, and ValueError for names that are no UTF-8.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class _Archive(zipfile.ZipFile):
    """It owns no file, so it needs no finaliser, in which an interrupt would be lost."""

    __del__ = tuple  # type: ignore[assignment]  # any C callable that needs no argument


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


def _members(archive: _Archive) -> dict[str, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        name = member.filename.removesuffix(".npy")
        if name in members:
            raise FormatError(f"the name {name!r} occurs twice")
        if not member.filename.endswith("/"):
            members[name] = member
    return members


def _read_member(archive: _Archive, member: zipfile.ZipInfo) -> Tensor:
    with located(repr(member.filename)), archive.open(member) as file:
        return npy.read(file, member.file_size)


def read(file: IO[bytes], size: int, names: Sequence[str] | None) -> dict[str, Tensor]:
    try:
        archive = _Archive(file)
        members = chosen(_members(archive), names)
        _check_sizes(list(members.values()), size)
        return {name: _read_member(archive, member) for name, member in members.items()}
    except FormatError:
        raise
    except _DAMAGE as error:
        cause = str(error) or "it ends too soon"
        raise FormatError(f"the zip archive is cut short or damaged: {cause}") from None


def write(file: IO[bytes], tensors: dict[str, Tensor]) -> None:
    archive = _Archive(file, "w")
    for name, tensor in tensors.items():
        if "\0" in name or len(name.encode()) > _MOST_NAME_BYTES:
            raise ValueError(
                f"a name in a .npz file has no NUL and at most {_MOST_NAME_BYTES} bytes, "
                f"unlike {name[:40]!r}"
            )
        with (
            located(repr(name), (TypeError,)),
            archive.open(f"{name}.npy", "w", force_zip64=True) as member,
        ):
            npy.write(member, tensor)
    archive.close()  # not after a failure, which closing could replace with its own
