"""The release of PyTorch whose behaviour the dialect follows."""

from typing import Any


class _Version(str):
    """It compares by its numbers, with text or a tuple."""

    __slots__ = ()
    __hash__ = str.__hash__

    def _order(self, other: Any) -> int:
        own, given = _numbers(self), _numbers(other)
        return (own > given) - (own < given)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, str | tuple) and self._order(other) == 0

    def __lt__(self, other: Any) -> bool:
        return self._order(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._order(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._order(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._order(other) >= 0


def _numbers(version: Any) -> tuple[int, ...]:
    parts = version if isinstance(version, tuple) else str(version).partition("+")[0].split(".")
    return (*[int(part) for part in parts if str(part).isdigit()], 0, 0, 0)[:3]


__version__ = _Version("2.13.0+tftensor")
cuda = hip = None
