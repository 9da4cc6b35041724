"""Writes PyTorch's zip archive."""

import struct
import zipfile
from typing import IO

from ..archives import Archive
from ..elements import write_elements
from .pickler import Pickler

_ALIGNMENT = 64  # of each member's bytes, so that they can be mapped
_HEADER_BYTES = 30
_ZIP64_BYTES = 20
_ZIP64_FROM = 1 << 30
_PADDING = struct.Struct("<2sH")


class _Sink:
    """Counts from where the file stood, and asks nothing of it but `write`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def write(self, data: bytes) -> int:
        self._file.write(data)
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()


def write_checkpoint(file: IO[bytes], pickler: Pickler, content: object) -> None:
    """Nothing is written if the content cannot be pickled."""
    pickled, storages = pickler.pickled(content)
    sink = _Sink(file)
    archive = Archive(sink, "w")  # type: ignore[call-overload]

    def opened(name: str, size: int) -> IO[bytes]:
        member, is_large = zipfile.ZipInfo(f"archive/{name}"), size >= _ZIP64_FROM
        header = _HEADER_BYTES + len(member.filename) + _PADDING.size + is_large * _ZIP64_BYTES
        gap = -(sink.tell() + header) % _ALIGNMENT
        member.extra = _PADDING.pack(b"FB", gap) + bytes(gap)
        return archive.open(member, "w", force_zip64=is_large)  # type: ignore[no-any-return]

    for name, data in {"data.pkl": pickled, "byteorder": b"little", "version": b"3\n"}.items():
        with opened(name, len(data)) as record:
            record.write(data)
    for key, elements in enumerate(storages):
        with opened(f"data/{key}", elements.nbytes) as record:
            write_elements(record, elements)
    archive.close()  # not after a failure, which closing could replace with its own
