"""Finds the pickle and the storages: in a zip archive, or in the plain stream of PyTorch 1.5."""

import functools
import io
import itertools
import os
import struct
import zipfile
from typing import IO, Any

import numpy as np

from ..._native.mapping import map_file
from ...errors import FormatError
from ..archives import DAMAGE, Archive, check_sizes, damaged
from ..elements import read_elements
from .rebuilding import Bytes, Rebuilder

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the signature, and the lengths of a name and an extra
_ZIP_SIGNATURE = b"PK\3\4"
_STREAM_SIGNATURE = 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
_STREAM_VERSION = 1001
_COUNT_BYTES = 8
_MOST_PICKLE_EXPANSION = 32  # an opcode of one byte can make an object of 200
_WIDEST_ELEMENT = 16


class _Source:
    """A file from where it stood. It never asks for more than there is, which would allocate it."""

    def __init__(self, file: IO[bytes], mapped: bool) -> None:
        self._file, self._origin, self._position = file, file.tell(), 0
        file.seek(0, os.SEEK_END)
        self.size = max(file.tell() - self._origin, 0)
        self.seek(0)
        self._mapping = map_file(file.fileno(), self._origin + self.size) if mapped else None

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (self.size if whence == os.SEEK_END else whence and self._position)
        self._position = min(max(position, 0), self.size)
        self._file.seek(self._origin + self._position)
        return self._position

    def read(self, count: int = -1) -> bytes:
        left = self.size - self._position
        return self._counted(self._file.read(left if count < 0 else min(count, left)))

    def readline(self) -> bytes:
        return self._counted(self._file.readline())

    def _counted(self, data: bytes) -> bytes:
        self._position += len(data)
        return data

    def elements(self, start: int, size: int) -> Bytes:
        if start + size > self.size:
            raise FormatError(f"a storage of {size} bytes ends beyond the file")
        first = self._origin + start
        if self._mapping is not None and first % _WIDEST_ELEMENT == 0:
            return self._mapping[first : first + size]
        data = np.empty(size, np.uint8)
        self._file.seek(first)
        read_elements(self._file, data)
        self.seek(self._position)
        return data


class _Records:
    """The members of an archive, without the folder that they all lie in."""

    def __init__(self, source: _Source) -> None:
        self._source = source
        try:
            self._archive = Archive(source)
        except DAMAGE as error:
            raise damaged(error) from None
        members = sorted(self._archive.infolist(), key=lambda member: member.header_offset)
        check_sizes(members, source.size)
        self._ends = {one: after.header_offset for one, after in itertools.pairwise(members)}
        self.members: dict[str, zipfile.ZipInfo] = {}
        for member in members:
            name = member.filename.partition("/")[2]
            if self.members.setdefault(name, member) is not member:
                raise FormatError(f"the name {name[:200]!r} occurs twice")

    def _start_of(self, member: zipfile.ZipInfo) -> int:
        self._source.seek(member.header_offset)
        header = self._source.read(_LOCAL_HEADER.size)
        if len(header) < _LOCAL_HEADER.size or not header.startswith(_ZIP_SIGNATURE):
            raise FormatError(f"{member.filename[:200]!r} has no header")
        start: int = self._source.tell() + sum(_LOCAL_HEADER.unpack(header)[1:])
        if start + member.compress_size > self._ends.get(member, self._source.size):
            raise FormatError(f"{member.filename[:200]!r} overlaps what follows it")
        return start

    def read(self, name: str, size: int | None = None) -> Bytes:
        if name not in self.members:
            raise FormatError(f"the archive has no {name[:200]!r}")
        member = self.members[name]
        if size not in (None, member.file_size):
            raise FormatError(f"{name[:200]!r} has {member.file_size} bytes, not {size}")
        start = self._start_of(member)
        if member.compress_type == zipfile.ZIP_STORED:
            return self._source.elements(start, member.file_size)
        data = np.empty(member.file_size, np.uint8)
        try:
            with self._archive.open(member) as inflated:
                read_elements(inflated, data)
        except DAMAGE as error:
            raise damaged(error) from None
        return data


def _read_archive(source: _Source, rebuilder: Rebuilder) -> Any:
    records = _Records(source)
    if "constants.pkl" in records.members:
        raise FormatError("it is a TorchScript program, which is not supported")
    if "byteorder" in records.members and records.read("byteorder").tobytes() != b"little":
        raise FormatError("it is not little-endian")
    pickled = records.read("data.pkl")
    if pickled.size > _MOST_PICKLE_EXPANSION * source.size:
        raise FormatError(f"the pickle inflates to {pickled.size} bytes, from {source.size}")
    stream = io.BytesIO(pickled.data)
    return rebuilder.load(stream, lambda key, size: records.read(f"data/{key}", size))


def _no_storage(key: str, size: int) -> Bytes:
    raise FormatError("a storage lies outside the main pickle")


def _read_stream(source: _Source, rebuilder: Rebuilder) -> Any:
    """Five pickles, then each storage after its count of elements."""
    next_value = functools.partial(rebuilder.load, source, _no_storage)
    _, version, system = next_value(), next_value(), next_value()
    if type(version) is not int or version != _STREAM_VERSION:
        raise FormatError(f"its version is not {_STREAM_VERSION}")
    if type(system) is not dict or system.get("little_endian") is not True:
        raise FormatError("it is not little-endian")

    # Only the pickle says how wide the elements are, so a first run over zeros finds the sizes.
    sizes: dict[str, int] = {}
    room, main = source.size, source.tell()

    def measure(key: str, size: int) -> Bytes:
        nonlocal room
        sizes[key], room = size, room - size
        if room < 0:
            raise FormatError(f"the storages claim more than the file's {source.size} bytes")
        return np.zeros(size, np.uint8)

    rebuilder.load(source, measure)
    keys = next_value()
    if type(keys) is not list or any(type(k) is not str for k in keys) or set(keys) != set(sizes):
        raise FormatError("the list of storages is not that of the pickle")
    starts, end = {}, source.tell()
    for key in keys:
        source.seek(end)
        count = int.from_bytes(source.read(_COUNT_BYTES), "little")
        starts[key], end = end + _COUNT_BYTES, end + _COUNT_BYTES + sizes[key]
        if end > source.size or sizes[key] not in [count << shift for shift in range(5)]:
            raise FormatError(f"the storage {key[:40]!r} is cut short, or has another size")
    source.seek(main)
    content = rebuilder.load(source, lambda key, size: source.elements(starts[key], size))
    source.seek(end)  # another checkpoint may follow
    return content


def read_checkpoint(file: IO[bytes], rebuilder: Rebuilder, mapped: bool = False) -> Any:
    source = _Source(file, mapped)
    start = source.read(512)
    source.seek(0)
    if start.startswith(_ZIP_SIGNATURE):
        return _read_archive(source, rebuilder)
    if _STREAM_SIGNATURE in start[:32]:
        return _read_stream(source, rebuilder)
    if start[257:262] == b"ustar":
        raise FormatError("it is a tar archive, as PyTorch 0.1 wrote, which is not supported")
    raise FormatError(f"it starts with {start[:16]!r}, and so was not written by torch.save")
