"""Tensors as text, in PyTorch's style."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import Tensor
from .._native.marshal import default_dtype

_PROFILES: dict[str, dict[str, Any]] = {
    "default": {"precision": 4, "threshold": 1000, "edgeitems": 3, "linewidth": 80},
    "short": {"precision": 2, "threshold": 1000, "edgeitems": 2, "linewidth": 80},
    "full": {"precision": 4, "threshold": math.inf, "edgeitems": 3, "linewidth": 80},
}
_options: dict[str, Any] = {**_PROFILES["default"], "sci_mode": None}


def set_printoptions(
    precision: int | None = None, threshold: float | None = None, edgeitems: int | None = None,
    linewidth: int | None = None, profile: str | None = None, sci_mode: bool | None = None,
) -> None:  # fmt: skip
    """Choose how tensors print."""
    if profile is not None:
        _options.update(_PROFILES[profile])
    given = zip(_PROFILES["default"], (precision, threshold, edgeitems, linewidth), strict=True)
    _options.update({name: value for name, value in given if value is not None}, sci_mode=sci_mode)


def _style_for(values: np.ndarray[Any, Any]) -> tuple[Callable[[Any], str], int]:
    """One for all the values, and the width that they are padded to."""
    if values.dtype.kind != "f":
        return str, max(len(str(value)) for value in values.flat)
    measured = values[np.isfinite(values) & (values != 0)].astype(float)
    sizes, are_whole = np.abs(measured), bool((measured == np.ceil(measured)).all())
    is_scientific = _options["sci_mode"]
    if is_scientific is None and len(sizes):
        is_scientific = sizes.max() / sizes.min() > 1000 or sizes.max() > 1e8 or sizes.min() < 1e-4
    spec = f".{_options['precision']}{'e' if is_scientific else 'f'}"
    if are_whole and not is_scientific:
        spec = "#.0f"
    width = max((len(format(value, spec)) for value in measured), default=1)
    return lambda value: format(value, spec), width


def _nested(values: Any, shape: tuple[int, ...], indent: int, text: Any, width: int) -> str:
    """`values` has only the edges of each axis that is shorter there than in `shape`."""
    if not shape:
        return str(text(values))
    parts = [_nested(part, shape[1:], indent + 1, text, width) for part in values]
    if len(values) < shape[0]:
        parts.insert(len(parts) // 2, "..." if shape[1:] else " ...")
    if len(shape) == 1:
        each = max(1, (_options["linewidth"] - indent) // (width + 2))
        parts = [", ".join(parts[start : start + each]) for start in range(0, len(parts), each)]
    return "[" + ("," + "\n" * max(len(shape) - 1, 1) + " " * (indent + 1)).join(parts) + "]"


def _elements(x: Tensor, indent: int) -> str:
    shown, edge = x.detach(), _options["edgeitems"]
    for axis, length in enumerate(x.shape):
        if x.numel() > _options["threshold"] and length > 2 * edge:
            shown = shown.index_select(axis, [*range(edge), *range(length - edge, length)])
    values = (shown.float() if x.dtype.name == "bfloat16" else shown).cpu().numpy()
    style, width = _style_for(values.real)
    if x.dtype.kind != "c":
        return _nested(values.tolist(), x.shape, indent, lambda v: style(v).rjust(width), width)
    imaginary, more = _style_for(values.imag)

    def text(value: complex) -> str:
        second = imaginary(value.imag)
        return f"{style(value.real).rjust(width)}{'' if second[0] == '-' else '+'}{second}j"

    return _nested(values.tolist(), x.shape, indent, text, width + more + 1)


def to_text(x: Tensor, /) -> str:
    """What `repr` gives."""
    name = x._dialect.__name__
    prefix = "tensor(" if name == "Tensor" else f"{name}("
    notes = [] if x.device.type == "cpu" else [f"device='{x.device}'"]
    if x.numel() == 0 and x.ndim != 1:
        notes.append(f"size={tuple(x.shape)}")
    if x.dtype not in map(default_dtype, (0.0, 0j, 0, False) if x.numel() else (0.0,)):
        notes.append(f"dtype={x.dtype}")
    if x.grad_fn is not None:
        notes.append(f"grad_fn=<{x.grad_fn.name()}0>")
    elif x.requires_grad:
        notes.append("requires_grad=True")
    text = prefix + (_elements(x, len(prefix)) if x.numel() else "[]")
    column = len(text) - text.rfind("\n") + 1
    for note in notes:
        fits = column + len(note) + 2 <= _options["linewidth"]
        text += f", {note}" if fits else f",\n{' ' * len(prefix)}{note}"
        column = (column + 2 if fits else len(prefix)) + len(note)
    return text + ")"
