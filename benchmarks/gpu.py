"""Time tftensor beside eager PyTorch on a CUDA device.

The two take turns in one process. A figure is the lowest mean over a batch of calls, timed from the
first call until the device has finished, so it includes Python and the launches.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

import tftensor as tft


class Case(NamedTuple):
    group: str
    name: str
    source: str
    shapes: list[tuple[int, ...]]
    dtype: str = "float32"
    passes: int = 0  # over arrays of the first shape, for the share of the copy bandwidth


HUGE, BIG, MID, SQUARE, WIDE = (2**28,), (10**7,), (10**6,), (2000, 2000), (2**14, 2**14)
GELU = "0.5 * a * (1 + xp.tanh(0.7978845608 * (a + 0.044715 * a * a * a)))"
HAVERSINE = (
    "12742 * xp.asin(xp.sqrt(xp.sin((c - a) / 2) ** 2"
    " + xp.cos(a) * xp.cos(c) * xp.sin((d - b) / 2) ** 2))"
)
STENCIL = "0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) - a[1:-1, 1:-1]"

CASES = [
    Case("bandwidth", "add", "a + b", [HUGE] * 2, passes=3),
    Case("bandwidth", "exp", "a.exp()", [HUGE], passes=2),
    Case("bandwidth", "add float64", "a + b", [HUGE] * 2, "float64", 3),
    Case("bandwidth", "add bfloat16", "a + b", [HUGE] * 2, "bfloat16", 3),
    Case("bandwidth", "add uint8", "a + b", [HUGE] * 2, "uint8", 3),
    Case("bandwidth", "add row", "a + b", [WIDE, WIDE[1:]], passes=2),
    Case("bandwidth", "add transposed", "a + b.T", [WIDE] * 2, passes=3),
    Case("bandwidth", "sum", "a.sum()", [HUGE], passes=1),
    Case("bandwidth", "sum bfloat16", "a.sum()", [HUGE], "bfloat16", 1),
    Case("bandwidth", "sum dim 0", "a.sum(0)", [WIDE], passes=1),
    Case("bandwidth", "sum dim 1", "a.sum(1)", [WIDE], passes=1),
    Case("bandwidth", "argmax", "a.argmax()", [HUGE], passes=1),
    Case("fused", "a*b+c*d-a 1e7", "a * b + c * d - a", [BIG] * 4),
    Case("fused", "gelu 1e7", GELU, [BIG]),
    Case("fused", "haversine float64 1e6", HAVERSINE, [MID] * 4, "float64"),
    Case("fused", "stencil 2000x2000", STENCIL, [SQUARE]),
    Case("fused", "squared error 1e7", "((a - b) ** 2).sum()", [BIG] * 2),
    Case(
        "fused",
        "pairwise distance",
        "((a[:, None, :] - b[None, :, :]) ** 2).sum(2)",
        [(2000, 32), (200, 32)],
    ),
    Case("matmul", "8192 float32", "a @ b", [(8192, 8192)] * 2),
    Case("matmul", "4096 float64", "a @ b", [(4096, 4096)] * 2, "float64"),
    Case("matmul", "8192 bfloat16", "a @ b", [(8192, 8192)] * 2, "bfloat16"),
    Case("matmul", "8192 float16, b transposed", "a @ b.T", [(8192, 8192)] * 2, "float16"),
    Case("matmul", "64 of 1024 float32", "a @ b", [(64, 1024, 1024)] * 2),
    Case("other", "add 16", "a + b", [(16,)] * 2),
    Case("other", "softmax 65536x1024", "a.softmax(1)", [(65536, 1024)]),
    Case(
        "other", "layer_norm 65536x1024", "xp.layer_norm(a, [1024], b, b)", [(65536, 1024), (1024,)]
    ),
    Case("other", "cumsum 1e7", "a.cumsum(0)", [BIG]),
    Case("other", "a[a > 0.5] 1e7", "a[a > 0.5]", [BIG]),
]


def seconds_each(calls: list[Callable[[], Any]], rounds: int) -> list[float]:
    def batch(call: Callable[[], Any], count: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            call()
        torch.cuda.synchronize()  # of the whole device, so of tftensor's work too
        return (time.perf_counter() - start) / count

    for call in calls:
        call()
    count = math.ceil(0.02 / max(batch(call, 3) for call in calls))
    turns = [[batch(call, count) for call in calls] for _ in range(rounds)]
    return [min(column) for column in zip(*turns, strict=True)]


def compare(case: Case, rounds: int) -> list[float]:
    """PyTorch's time and tftensor's, on the same values, after a check that they agree."""
    scale, dtype = 99 if "int" in case.dtype else 1, getattr(torch, case.dtype)
    theirs = [(torch.rand(shape, device="cuda") * scale).to(dtype) for shape in case.shapes]
    ours = [tft.from_dlpack(tensor, copy=True).eval() for tensor in theirs]
    names = ", ".join("abcd"[: len(ours)])
    function = eval(f"lambda xp, {names}: {case.source}")
    tolerance = 1e-2 if dtype.itemsize == 2 else 1e-4
    actual, expected = torch.from_dlpack(function(tft, *ours)), function(torch, *theirs)
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    del actual, expected
    return seconds_each(
        [lambda: function(torch, *theirs), lambda: function(tft, *ours).eval()], rounds
    )


def copy_bandwidth(rounds: int) -> float:
    """Bytes read and written each second by the driver's own copy."""
    source, target = torch.rand(HUGE, device="cuda"), torch.empty(HUGE, device="cuda")
    return 2 * source.nbytes / seconds_each([lambda: target.copy_(source)], rounds)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="of bandwidth, fused, matmul and other")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if "cuda" not in tft.devices() or not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA device, and a PyTorch that was built for CUDA.")

    bandwidth = copy_bandwidth(options.rounds)
    print(f"{tft.device_info('cuda')['model']} copies {bandwidth / 1e9:.0f} GB/s.")
    print(f"PyTorch is {torch.__version__}.\n")
    print(f"{'microseconds':>40}{'torch':>11}{'tftensor':>11}{'speed-up':>10}{'of copy':>9}")
    speed_ups: dict[str, list[float]] = {}
    for case in CASES:
        if options.groups and case.group not in options.groups:
            continue
        theirs, ours = compare(case, options.rounds)
        speed_ups.setdefault(case.group, []).append(theirs / ours)
        moved = case.passes * math.prod(case.shapes[0]) * getattr(tft, case.dtype).itemsize
        share = f"{moved / ours / bandwidth:9.0%}" if moved else ""
        times = f"{theirs * 1e6:11.1f}{ours * 1e6:11.1f}{theirs / ours:9.2f}x"
        print(f"{case.group:11}{case.name:29}{times}{share}", flush=True)
        tft.empty_cache()
        torch.cuda.empty_cache()
    print()
    for group, ratios in speed_ups.items():
        print(
            f"{group}: geomean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x"
        )


if __name__ == "__main__":
    main()
