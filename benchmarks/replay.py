"""Time one replayed command on a few elements, in chains where each needs the one before."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import tftensor as tft

NAME = "replayed command"
LENGTH, CALLS, SAMPLES = 1000, 20, 15
# No two steps fuse: each reads its elements in another order than the last wrote them.
STEPS: dict[str, Callable[[Any, Any], Any]] = {
    "an addition": lambda x, other: x[::-1] + other,
    "a sum of products": lambda x, other: (x * other).sum(1),
    "a matrix product": lambda x, other: x @ other,
}


def nanoseconds(step: Callable[[Any, Any], Any], rounds: int) -> float:
    """The call's own cost is included."""

    def chain(x: Any, other: Any) -> Any:
        for _ in range(LENGTH):
            x = step(x, other)
        return x

    rng = np.random.default_rng(0)
    arrays = np.linalg.qr(rng.standard_normal((2, 4, 4)))[0].astype(np.float32)  # so none overflows
    x, other = map(tft.tensor, arrays)
    compiled: Any = tft.compile(chain)
    compiled(other, x)
    np.testing.assert_allclose(compiled(x, other).numpy(), chain(*arrays), rtol=1e-3, atol=1e-3)
    (graph,) = compiled.graphs()
    if graph.commands != LENGTH:
        raise RuntimeError(f"a chain of {LENGTH} steps became {graph.commands} commands")
    times = timeit.repeat(lambda: compiled(x, other), number=CALLS, repeat=SAMPLES * rounds)
    return float(np.median(np.reshape(times, (rounds, SAMPLES)), 1).min()) / CALLS / LENGTH * 1e9


def report(rounds: int) -> None:
    costs = (f"{nanoseconds(step, rounds):.0f} ns for {name}" for name, step in STEPS.items())
    print(f"\nA {NAME} on 4x4 elements takes {', '.join(costs)}.")
