"""Price two million European calls by the Black-Scholes formula, in one pass over memory.

The formula is ordinary code. Its operations fuse, so no intermediate is ever stored.
"""

import math
import time

import numpy as np

import tftensor as tft

COUNT, RATE = 2_000_000, 0.03


def normal_cdf(x: tft.Tensor) -> tft.Tensor:
    return 0.5 * (1 + tft.erf(x * math.sqrt(0.5)))


@tft.fuse  # only because the inputs are NumPy's; tftensor's own fuse without it
def call_price(
    spot: tft.Tensor, strike: tft.Tensor, years: tft.Tensor, volatility: tft.Tensor
) -> tft.Tensor:
    spread = volatility * years.sqrt()
    d1 = (tft.log(spot / strike) + RATE * years) / spread + spread / 2
    return spot * normal_cdf(d1) - strike * tft.exp(-RATE * years) * normal_cdf(d1 - spread)


def one_price(spot: float, strike: float, years: float, volatility: float) -> float:
    spread = volatility * math.sqrt(years)
    d1 = (math.log(spot / strike) + RATE * years) / spread + spread / 2
    above, exercised = (math.erfc(-d * math.sqrt(0.5)) / 2 for d in (d1, d1 - spread))
    return spot * above - strike * math.exp(-RATE * years) * exercised


def main() -> None:
    rng = np.random.default_rng(0)
    book = [
        rng.uniform(low, high, COUNT) for low, high in ((80, 120), (80, 120), (0.1, 3), (0.1, 0.6))
    ]
    start = time.perf_counter()
    prices = call_price(*book)
    seconds = time.perf_counter() - start

    sampled = range(0, COUNT, 1000)
    error = max(abs(float(prices[i]) - one_price(*(column[i] for column in book))) for i in sampled)
    stats = tft.memory_stats()
    arrays = (stats["live_bytes"] + stats["cached_bytes"]) / (8 * COUNT)
    print(f"Priced {COUNT} options in {seconds * 1e3:.1f} ms, in the memory of {arrays:.1f} arrays")
    print(f"The largest error among {len(sampled)} of them is {error:.1e}")
    if not error < 1e-10:
        raise SystemExit("The prices are wrong")


if __name__ == "__main__":
    main()
