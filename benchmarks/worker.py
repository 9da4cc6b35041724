"""Times one library on the cases whose numbers arrive on standard input, one to a line.

Each answer is a line: the seconds of one call, or nan if the library has no such operation.
"""

import functools
import importlib
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from case import Case
from cases import CASES

SECONDS_A_CASE = 0.1
SAMPLES = 7
SETTLING_SECONDS = 0.12  # OpenBLAS's threads spin about this long, and would slow the next library


def inputs(case: Case) -> dict[str, Any]:
    rng = np.random.default_rng(0)

    def draw(shape: tuple[int, ...]) -> Any:
        values = rng.uniform(case.low, case.high, shape)
        if "complex" in case.dtype:
            return (values + 1j * rng.uniform(case.low, case.high, shape)).astype(case.dtype)
        return values.astype("float32" if case.dtype == "bfloat16" else case.dtype)

    arrays = dict(zip("abcd", map(draw, case.shapes), strict=False))
    exec(case.setup, {"np": np, "rng": rng}, arrays)
    return arrays


def put(target: Any, key: Any, values: Any) -> Any:
    target[key] = values
    return target


@functools.lru_cache(maxsize=2)
def noise(xp: Any, shape: tuple[int, ...]) -> Any:
    return xp.tensor(np.random.default_rng(1).uniform(-1, 1, shape).astype("float32"))


def gradient(xp: Any, function: Callable[[Any], Any], x: Any) -> Any:
    """Runs the function forward, and backward from a gradient that is laid out as its result."""
    x = x.detach().requires_grad_()
    out = function(x)
    strides = out.eval().strides if xp.__name__ == "tftensor" else out.stride()
    order = sorted(range(out.ndim), key=lambda axis: -strides[axis])
    given = noise(xp, tuple(out.shape[axis] for axis in order))
    return xp.autograd.grad(out, x, given.permute(*map(order.index, range(out.ndim))))[0]


@functools.cache
def recurrent(xp: Any, kind: str, inputs: int, units: int) -> Any:
    """The layer, with the same fixed weights in every library."""
    layer = getattr(xp.nn, kind)(inputs, units).requires_grad_(False)
    for weight in layer.parameters():
        weight.copy_(noise(xp, tuple(weight.shape)) / units**0.5)
    return layer


@functools.lru_cache(maxsize=2)
def quantized(xp: Any, form: str, shape: tuple[int, int]) -> Any:
    """A weight in that format, or for PyTorch its values in bfloat16."""
    tft = importlib.import_module("tftensor")
    weight = tft.quantize(tft.randn(shape, seed=1), form)
    return weight if xp is tft else xp.from_numpy(weight.dequantize().numpy()).bfloat16()


def parts_of(result: Any) -> Sequence[Any]:
    return result if isinstance(result, tuple | list) else [result]


def prepare(library: str, source: str | None, case: Case) -> Callable[[], Any] | None:
    if source is None:
        return None
    xp, scope = importlib.import_module(library), inputs(case)
    if library != "numpy":
        dtype = xp.bfloat16 if case.dtype == "bfloat16" else None
        scope = {name: xp.tensor(array, dtype=dtype) for name, array in scope.items()}
        scope |= {"F": xp.nn.functional, "gradient": gradient, "recurrent": recurrent}
        scope["quantized"] = quantized
    scope |= {"xp": xp, "rng": np.random.default_rng(0), "put": put, "parts_of": parts_of}
    # Deferred work would otherwise go untimed.
    if library == "tftensor" and case.torch is None:
        source = f"[part.eval() for part in parts_of({source})]"
    elif library == "tftensor" and max(map(np.prod, case.shapes), default=0) >= 1000:
        source = f"({source}).eval()"
    return eval(f"lambda: {source}", scope)


def as_array(result: Any) -> Any:
    if str(result.dtype).endswith("bfloat16"):
        result = result.to(importlib.import_module(type(result).__module__.split(".")[0]).float32)
    return np.asarray(result)


def verify(case: Case) -> None:
    """A wrong answer gets no figure. PyTorch is the judge where it takes part, else NumPy."""
    if "rng" in (case.numpy or ""):
        return
    library, source = ("torch", case.torch) if case.torch else ("numpy", case.judge or case.numpy)
    judge, call = prepare(library, source, case), prepare("tftensor", case.expression, case)
    assert judge
    assert call
    for theirs, ours in zip(parts_of(judge()), parts_of(call()), strict=True):
        expected, actual = as_array(theirs), as_array(ours)
        relative = 1e-2 if ours.dtype.itemsize == 2 else 1e-4
        tolerance = relative * float(np.abs(expected).max()) if expected.dtype.kind in "fc" else 0
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, err_msg=case.name)


def seconds(call: Callable[[], Any]) -> float:
    call()
    once = timeit.timeit(call, number=1)
    if once > SECONDS_A_CASE / 2:
        return min(once, timeit.timeit(call, number=1))
    number = max(1, int(SECONDS_A_CASE / SAMPLES / min(once, timeit.timeit(call, number=1))))
    return statistics.median(timeit.repeat(call, number=number, repeat=SAMPLES)) / number


def main(library: str) -> None:
    for line in sys.stdin:
        case = CASES[int(line)]
        if library == "verify":
            verify(case)
        source = {"numpy": case.numpy, "torch": case.torch, "tftensor": case.expression}.get(
            library
        )
        call = prepare(library, source, case)
        taken = seconds(call) if call else float("nan")
        if call or library == "verify":
            uses_blas = library == "numpy" and case.group in ("matmul", "contract")
            time.sleep(SETTLING_SECONDS if uses_blas else 0.02)
        print(taken, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
