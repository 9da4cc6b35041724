"""Comparing results in tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ._factories import as_tensor
from ._missing import missing_names

# The relative and absolute tolerances that PyTorch documents. Other dtypes must be equal.
_TOLERANCES = {
    "float16": (1e-3, 1e-5), "bfloat16": (1.6e-2, 1e-5), "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7), "complex64": (1.3e-6, 1e-5), "complex128": (1e-7, 1e-7),
}  # fmt: skip


def _differences(
    actual: Any, expected: Any, rtol: Any, atol: Any, equal_nan: bool, facts: list[str]
) -> Iterator[str]:
    if isinstance(expected, Mapping | list | tuple):
        keys, own = (
            set(x) if isinstance(x, Mapping) else range(len(x)) for x in (expected, actual)
        )
        if keys != own:
            yield f"there are the entries {own}, and not {keys}"
        for key in keys if keys == own else ():
            yield from _differences(actual[key], expected[key], rtol, atol, equal_nan, facts)
        return
    a, b = (as_tensor(x, float if isinstance(x, float) else None) for x in (actual, expected))
    if wrong := [fact for fact in facts if getattr(a, fact) != getattr(b, fact)]:
        yield f"the {wrong[0]} is {getattr(a, wrong[0])}, and not {getattr(b, wrong[0])}"
        return
    usual = max(_TOLERANCES.get(x.dtype.name, (0, 0)) for x in (a, b))
    relative, absolute = usual if rtol is None else (rtol, atol)
    close = a.cpu().isclose(b.cpu(), relative, absolute, equal_nan)
    if not close.all():
        yield f"{int((~close).sum())} of {close.numel()} elements are not close"


def assert_close(
    actual: Any, expected: Any, *, rtol: float | None = None, atol: float | None = None,
    equal_nan: bool = False, check_device: bool = True, check_dtype: bool = True, msg: Any = None,
) -> None:  # fmt: skip
    """Raises AssertionError unless the tensors, numbers or nests of them are close."""
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")
    facts = ["shape", *["device"] * check_device, *["dtype"] * check_dtype]
    for difference in _differences(actual, expected, rtol, atol, equal_nan, facts):
        raise AssertionError(msg(difference) if callable(msg) else msg or difference)


__getattr__ = missing_names(__name__)
