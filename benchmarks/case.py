"""What a case of the benchmark is, and the list of them all.

An expression is written once for tftensor, and again for NumPy or PyTorch where that differs.
In it `xp` is the library, and the inputs are `a`, `b`, `c` and `d`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    shapes: tuple[tuple[int, ...], ...]
    expression: str
    numpy: str | None  # None: that library is not timed
    torch: str | None
    dtype: str
    low: float  # the inputs are uniform from here to `high`
    high: float
    setup: str  # NumPy code that then changes them, or adds others
    judge: str  # NumPy's expression for the right answer, if the timed one may give another


CASES: list[Case] = []
Shape = int | tuple[int, ...]


def add(
    group: str, name: str, shapes: list[Shape], expression: str, numpy: str | None = "", *,
    torch: str | None = "", dtype: str = "float32", low: float = 0.1, high: float = 0.9,
    setup: str = "", judge: str = "",
) -> None:  # fmt: skip
    dims = tuple((shape,) if isinstance(shape, int) else shape for shape in shapes)
    label = name if dtype == "float32" else f"{name} {dtype}"
    numpy, torch = (expression if source == "" else source for source in (numpy, torch))
    CASES.append(Case(group, label, dims, expression, numpy, torch, dtype, low, high, setup, judge))
