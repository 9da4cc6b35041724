"""Element-wise updates of several arrays, written once and then run in one call and one pass."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from ctypes import c_int

from .calls import find_op
from .handle import Handle, check
from .marshal import pack_handles
from .prototypes import declare

_find_op: Callable[[bytes], int] = declare("private_find_op", c_int, gil=True)
_run: Callable[[bytes, bytes, int], int] = declare("private_run_formula", c_int)


class Term:
    """A value in a formula: an array's element, a number, or a result of arithmetic on them."""

    def __init__(self, formula: Formula, position: int) -> None:
        self.formula, self.position = formula, position

    def apply(self, operation: str, other: Term | None = None) -> Term:
        """The result of a unary or binary element-wise operation, by its name."""
        return self.formula.add_step(operation, self, other or self)

    def __neg__(self) -> Term:
        return self.apply("neg")

    def __add__(self, other: Term) -> Term:
        return self.apply("add", other)

    def __sub__(self, other: Term) -> Term:
        return self.apply("sub", other)

    def __mul__(self, other: Term) -> Term:
        return self.apply("mul", other)

    def __truediv__(self, other: Term) -> Term:
        return self.apply("div", other)


class Formula:
    """Build it from its `arrays` and `numbers`, say what it `stores`, and `run` it at will.

    It computes in the dtype of its first array, or in float32 if that is a 16-bit float. Every
    array is read before any is written.
    """

    def __init__(self, arrays: int, numbers: int) -> None:
        self.arrays = [Term(self, position) for position in range(arrays)]
        self.numbers = [Term(self, arrays + position) for position in range(numbers)]
        self._steps: list[bytes] = []
        self._pack = struct.Struct(f"{numbers}d").pack

    def add_step(self, operation: str, a: Term, b: Term) -> Term:
        self._steps.append(bytes((find_op(operation), a.position, b.position)))
        return Term(self, len(self.arrays) + len(self.numbers) + len(self._steps) - 1)

    def stores(self, values: dict[Term, Term]) -> Formula:
        """Finish it, with the new value of each array that it writes."""
        counts = bytes((len(self.arrays), len(self.numbers), len(self._steps), len(values)))
        stores = (bytes((array.position, value.position)) for array, value in values.items())
        self._code = b"".join((counts, *self._steps, *stores))  # as binding/formulas.c reads it
        return self

    def run(self, arrays: Sequence[Handle], numbers: Sequence[float], first_slot: int = -1) -> None:
        """The arrays have one shape and device. After a failure, none has been written.

        In a capture, the numbers are those that each run of the graph is given from that slot on.
        """
        arguments = pack_handles(arrays) + self._pack(*numbers)
        check(_run(self._code, arguments, first_slot))
