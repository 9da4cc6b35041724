"""PyTorch's batched forms of other functions, as plain loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._functions import stack
from ._missing import require_default
from ._tensor import Tensor


def vmap(
    func: Callable[..., Any], in_dims: Any = 0, out_dims: Any = 0, randomness: str = "error", *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:  # fmt: skip
    """For a function of tensors that gives one, or a tuple. `chunk_size` is a hint."""
    require_default("vmap", randomness=randomness == "same" and randomness)

    def mapped(*args: Any, **options: Any) -> Any:
        dims = in_dims if isinstance(in_dims, tuple | list) else [in_dims] * len(args)
        pairs = list(zip(args, dims, strict=True))
        sizes = {x.shape[dim] for x, dim in pairs if dim is not None}
        if len(sizes) != 1:
            raise ValueError(f"vmap: the mapped axes must have one size, not {sorted(sizes)}")
        made = [
            func(*[x if dim is None else x.select(dim, i) for x, dim in pairs], **options)
            for i in range(sizes.pop())
        ]
        if not isinstance(made[0], tuple):
            return stack(made, out_dims)
        places = out_dims if isinstance(out_dims, tuple) else [out_dims] * len(made[0])
        return tuple(map(stack, zip(*made, strict=True), places))

    return mapped


def _for_each(name: str) -> Callable[..., Any]:
    """An argument is a list with an entry for each tensor, or is the same for all."""

    def loop(tensors: Sequence[Tensor], *args: Any, **options: Any) -> Any:
        lists = [a if isinstance(a, list | tuple) else [a] * len(tensors) for a in args]
        rows = zip(tensors, *lists, strict=True)
        if name.startswith("addc") and len(args) == 3:
            return tuple(getattr(x, name)(a, b, value=value) for x, a, b, value in rows)
        return tuple(getattr(x, name)(*operands, **options) for x, *operands in rows)

    return loop


_LOOPED = """
    abs add addcdiv addcmul clamp_max clamp_min div exp lerp maximum minimum mul neg pow reciprocal
    sign sqrt sub
""".split()
FOR_EACH = {
    f"_foreach_{name}": _for_each(name)
    for name in (*_LOOPED, *[f"{each}_" for each in _LOOPED], "copy_", "norm", "zero_")
}
