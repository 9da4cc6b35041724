"""What the formats that are zip archives share."""

import zipfile
import zlib

from ..errors import FormatError

_MOST_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
# RuntimeError is for encryption and unknown features, and ValueError for names that are no UTF-8.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Archive(zipfile.ZipFile):
    """It owns no file, so it needs no finaliser, in which an interrupt would be lost."""

    __del__ = tuple  # type: ignore[assignment]  # any C callable that needs no argument


def check_sizes(members: list[zipfile.ZipInfo], size: int) -> None:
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


def damaged(error: Exception) -> FormatError:
    """For one of `DAMAGE`."""
    if isinstance(error, FormatError):
        return error
    cause = str(error) or "it ends too soon"
    return FormatError(f"the zip archive is cut short or damaged: {cause}")
