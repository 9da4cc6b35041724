"""What a small call costs, beside NumPy's and beside the least that ctypes allows.

The floor is a method written in Python that makes a result around a handle which releases itself,
as every operation must. Its two foreign calls do nothing.
"""

import ctypes
import timeit

import numpy as np

import tftensor as tft

CALLS = [
    "m[1, 2]", "m[1, :30]", "m[1, 2] = s", "s * s", "row * row", "row * column", "row @ column",
    "np.sqrt(s)", "np.dot(row, column)",
]  # fmt: skip

_libc = ctypes.PyDLL(None)
nothing, make = _libc["labs"], _libc["labs"]
_as_method = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(
    ("PyInstanceMethod_New", ctypes.pythonapi)
)


class Handle(ctypes.c_void_p):
    __slots__ = ()
    __del__ = _as_method(nothing)


nothing.restype, make.restype = None, Handle


class Floor:
    __slots__ = ("handle",)

    def __getitem__(self, key):
        made = object.__new__(Floor)
        made.handle = make(self.handle, b"")
        return made


def operands(convert):
    m = convert(np.ones((60, 60)))
    return {"np": np, "m": m, "s": m[1, 1], "row": m[3, :30], "column": m[:30, 5]}


def nanoseconds(*cases):
    """They take turns, so that a slow spell of the machine meets them all."""
    timers = [timeit.Timer(statement, globals=names) for statement, names in cases]
    rounds = [[timer.timeit(500) / 500e-9 for timer in timers] for _ in range(30)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main():
    floor = Floor()
    floor.handle = Handle(1)
    names = {"floor": floor, "nothing": nothing, "handle": floor.handle}
    sides = operands(np.array), operands(tft.tensor)
    cases = [(call, side) for call in CALLS for side in sides]
    bare, least, *times = nanoseconds(("nothing(handle)", names), ("floor[1, 2]", names), *cases)
    print(f"A bare call through ctypes takes {bare:.0f} ns, and the floor is {least:.0f} ns.")
    print(f"{'ns':22}{'NumPy':>8}{'tftensor':>10}")
    for call, theirs, ours in zip(CALLS, times[::2], times[1::2], strict=True):
        print(f"{call:22}{theirs:8.0f}{ours:10.0f}")


if __name__ == "__main__":
    main()
