"""Objects over a socket. The elements of tensors arrive in the memory where they will stay."""

import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any

_WORD = struct.Struct("<Q")


def packed(message: object) -> list[bytes]:
    """A copy, since a data set may write to a sample's memory again before it has been sent."""
    buffers: list[pickle.PickleBuffer] = []
    parts = [pickle.dumps(message, 5, buffer_callback=buffers.append)]
    parts += [bytes(buffer.raw()) for buffer in buffers]
    return [b"".join(map(_WORD.pack, (len(parts), *map(len, parts)))), *parts]


def unpacked(parts: list[bytearray]) -> Any:
    return pickle.loads(parts[0], buffers=parts[1:])


class Channel:
    """One end of a socket. Whenever that times out, `on_wait` is called, and may raise."""

    def __init__(self, end: socket.socket, on_wait: Callable[[], None] = lambda: None) -> None:
        self._end, self._on_wait = end, on_wait

    def _move(self, transfer: Callable[[memoryview], int], data: bytes | bytearray) -> None:
        left = memoryview(data)
        while left:
            try:
                count = transfer(left)
            except TimeoutError:
                self._on_wait()
                continue
            if not count:
                raise ConnectionResetError("the other end has closed")
            left = left[count:]

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        self._move(self._end.recv_into, data)
        return data

    def send(self, parts: list[bytes]) -> None:
        for part in parts:
            self._move(self._end.send, part)

    def receive(self) -> list[bytearray]:
        (count,) = _WORD.unpack(self._read(_WORD.size))
        return [self._read(size) for (size,) in _WORD.iter_unpack(self._read(count * _WORD.size))]
