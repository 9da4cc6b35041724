"""Time one row against a large weight, as in decoding, beside the machine's read bandwidth.

Each weight takes 512 MB as it is stored, so that it comes from memory. A round measures the
bandwidth and then the product, each at the best of 9 passes. The figures are medians of the rounds.
"""

import re
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from machine import Machine

import tftensor as tft
from tftensor.nn import functional as F

BYTES = 512_000_000
PASSES = 9
DISTINCT_ROWS = 61  # of a weight, which repeats them, since drawing them all would be slow
FLOATS = ("float32", "float16", "bfloat16")
BLOCKS = {  # the values in a block, and its bytes
    "q8_0": (32, 34), "q4_0": (32, 18), "q5_0": (32, 22),
    "q4_k": (256, 144), "q5_k": (256, 176), "q6_k": (256, 210),
}  # fmt: skip
CASES = {
    f"{form}, rows of {depth}": (form, depth)
    for form in (*FLOATS, *BLOCKS)
    for depth in (576, 4096)
    if form in FLOATS or depth % BLOCKS[form][0] == 0
}


def product(form: str, depth: int) -> tuple[Callable[[], tft.Tensor], int]:
    """The call, which has been checked, and the bytes of its weight."""
    rng = np.random.default_rng(0)
    if form in FLOATS:
        rows = tft.randn((DISTINCT_ROWS, depth), seed=0).astype(form)
        values = rows.astype(tft.float32)
    else:
        length, size = BLOCKS[form]
        stored = rng.integers(0, 256, (DISTINCT_ROWS, depth // length * size), np.uint8)
        stored[:, 1::2] &= 0xBF  # clears the top bit of each scale's exponent, so it is finite
        rows = tft.tensor(stored)
        values = tft.QuantizedTensor(rows, form).dequantize()
    copies = BYTES // (rows.size * rows.dtype.itemsize)
    rows = tft.tile(rows, (copies, 1)).eval()
    weight = rows if form in FLOATS else tft.QuantizedTensor(rows, form)
    x = tft.randn((1, depth), seed=1)
    expected = np.tile((x.numpy() * values.numpy()).sum(1), (1, copies))  # BLAS would spin
    tolerance = (1e-4 if form in FLOATS else 2e-2) * np.abs(expected).max()
    call = partial(F.linear, x, weight)
    np.testing.assert_allclose(call().numpy(), expected, rtol=0, atol=tolerance, err_msg=form)
    return lambda: call().eval(), rows.size * rows.dtype.itemsize


def matching(pattern: str) -> list[str]:
    return [case for case in CASES if re.search(pattern, case)]


def report(cases: list[str], rounds: int, machine: Machine) -> None:
    print("| weight | GB/s | read bandwidth | share |\n| --- | --- | --- | --- |")
    for case in cases:
        call, size = product(*CASES[case])
        turns = []
        for _ in range(rounds):
            bandwidth = machine.read_bandwidth()
            rate = size / min(timeit.repeat(call, number=1, repeat=PASSES)) / 1e9
            turns.append((rate, bandwidth, rate / bandwidth))
        print("| {} | {:.1f} | {:.1f} | {:.0%} |".format(case, *np.median(turns, 0)), flush=True)
