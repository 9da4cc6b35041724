"""Times one library on the cases whose numbers arrive on standard input, one to a line.

Each answer is a line: the seconds of one call, or nan if the library has no such operation.
"""

import importlib
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from cases import CASES, Case

SECONDS_A_CASE = 0.1
SAMPLES = 7
SETTLING_SECONDS = 0.12  # OpenBLAS's threads spin about this long, and would slow the next library


def inputs(case: Case) -> dict[str, Any]:
    rng = np.random.default_rng(0)

    def draw(shape: tuple[int, ...]) -> Any:
        values = rng.uniform(case.low, case.high, shape)
        if "complex" in case.dtype:
            return (values + 1j * rng.uniform(case.low, case.high, shape)).astype(case.dtype)
        return values.astype(case.dtype)

    return dict(zip("abcd", map(draw, case.shapes), strict=False))


def prepare(library: str, case: Case, arrays: dict[str, Any]) -> Callable[[], Any] | None:
    xp = importlib.import_module(library)
    if library == "numpy":
        source, scope = case.numpy, arrays | {"rng": np.random.default_rng(0)}
    else:
        source = case.torch if library == "torch" else case.expression
        scope = {name: xp.tensor(array) for name, array in arrays.items()}
    if library == "tftensor" and max(map(np.prod, case.shapes), default=0) >= 1000:
        source = f"({source}).eval()"  # or deferred work would go untimed
    return eval(f"lambda: {source}", scope | {"xp": xp}) if source else None


def verify(case: Case, arrays: dict[str, Any], call: Callable[[], Any]) -> None:
    """A wrong answer gets no figure. PyTorch is the judge, since it has every operation."""
    judge = prepare("torch", case, arrays)
    if judge and arrays:
        expected, actual = judge().numpy(), call().numpy()
        tolerance = 1e-4 * np.abs(expected).max() if expected.dtype.kind in "fc" else 0
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, err_msg=case.name)


def seconds(call: Callable[[], Any]) -> float:
    once = min(timeit.repeat(call, number=1, repeat=3))
    number = max(1, int(SECONDS_A_CASE / SAMPLES / once))
    return statistics.median(timeit.repeat(call, number=number, repeat=SAMPLES)) / number


def main(library: str) -> None:
    for line in sys.stdin:
        case = CASES[int(line)]
        arrays = inputs(case)
        call = prepare("tftensor" if library == "verify" else library, case, arrays)
        if call and library == "verify":
            verify(case, arrays, call)
        taken = seconds(call) if call and library != "verify" else float("nan")
        time.sleep(SETTLING_SECONDS if library == "numpy" and case.group == "matmul" else 0.02)
        print(taken, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
