"""Time the call and the put of Black-Scholes together, against the call alone."""

import math
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import tftensor as tft

COUNT, RATE, ROUNDS = 2_000_000, 0.03, 15
RANGES = ((80, 120), (80, 120), (0.1, 3), (0.1, 0.6))


def normal_cdf(x: Any) -> Any:
    return 0.5 * (1 + tft.erf(x * math.sqrt(0.5)))


def call_and_put(spot: Any, strike: Any, years: Any, volatility: Any) -> tuple[Any, Any]:
    deviation = volatility * years.sqrt()
    d1 = (tft.log(spot / strike) + RATE * years) / deviation + deviation / 2
    d2, discounted = d1 - deviation, strike * tft.exp(-RATE * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d2)
    return call, discounted * normal_cdf(-d2) - spot * normal_cdf(-d1)


def ways(dtype: str) -> dict[str, Callable[[int], Any]]:
    """Each computes the first so many of the two prices."""
    rng = np.random.default_rng(0)
    arrays = [rng.uniform(low, high, COUNT).astype(dtype) for low, high in RANGES]
    tensors = [tft.tensor(array) for array in arrays]
    fused = tft.fuse(lambda wanted, *book: call_and_put(*book)[:wanted])
    return {
        "evaluate": lambda wanted: tft.evaluate(*call_and_put(*tensors)[:wanted]),
        "fuse": lambda wanted: fused(wanted, *arrays),
    }


def milliseconds(price: Callable[[int], Any], wanted: int) -> float:
    return 1e3 * timeit.timeit(lambda: price(wanted), number=1)


def main() -> None:
    print(f"{'milliseconds':>18}{'call':>8}{'both':>8}{'ratio':>8}")
    for dtype in ("float32", "float64"):
        for name, price in ways(dtype).items():
            rounds = [(milliseconds(price, 1), milliseconds(price, 2)) for _ in range(ROUNDS)]
            call, both = np.min(rounds, axis=0)
            print(f"{name:>10} {dtype}{call:8.2f}{both:8.2f}{both / call:8.2f}")


if __name__ == "__main__":
    main()
