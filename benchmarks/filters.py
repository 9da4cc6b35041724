"""Time filters, statistics and random numbers beside NumPy with SciPy, and OpenCV.

Arguments are regular expressions that choose among the lines. A figure is the best of its calls.
"""

import re
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from scipy import ndimage, special

import tftensor as tft

SECONDS = 0.03  # for each library and case, but at least two calls
PHOTO = (1080, 1920)
EDGE = "borderType=cv2.BORDER_REFLECT"
SHAPES = [PHOTO, (128, 128), (480, 640), (3000, 4000)]
CASES: list[tuple[tuple[int, ...], str, str, str]] = []


def add(shapes: list[Any], dtypes: str, expression: str, opencv: str = "") -> None:
    """The input is `a`. Where OpenCV takes part, SciPy is far slower and is left out."""
    CASES.extend((shape, dtype, expression, opencv) for shape in shapes for dtype in dtypes.split())


for side in 3, 5, 9, 15, 31:
    add(SHAPES if side == 5 else [PHOTO], "f4 u1" if side < 9 else "f4",
        f"ndimage.correlate(a, k[{side}])", f"cv2.filter2D(a, -1, k[{side}], {EDGE})")  # fmt: skip
for sigma in 1, 3, 10:
    add(SHAPES if sigma == 3 else [PHOTO], "f4 u1 f8" if sigma == 1 else "f4",
        f"ndimage.gaussian_filter(a, {sigma})",
        f"cv2.GaussianBlur(a, ({8 * sigma + 1},) * 2, {sigma}, {EDGE})")  # fmt: skip
add(SHAPES, "u1", "ndimage.median_filter(a, 3)", "cv2.medianBlur(a, 3)")
add([PHOTO], "f4", "ndimage.median_filter(a, 3)", "cv2.medianBlur(a, 3)")
add([PHOTO], "u1 f4", "ndimage.median_filter(a, 5)", "cv2.medianBlur(a, 5)")
add([(480, 640)], "u1", "ndimage.median_filter(a, 15)", "cv2.medianBlur(a, 15)")
for side in 3, 15:
    add([PHOTO], "u1 f4", f"ndimage.uniform_filter(a, {side})", f"cv2.blur(a, ({side},) * 2)")
    add([PHOTO], "u1 f4", f"ndimage.maximum_filter(a, {side})", f"cv2.dilate(a, k[{side}] * 0 + 1)")
add([PHOTO], "f4", "ndimage.sobel(a)", f"cv2.Sobel(a, -1, 1, 0, {EDGE})")
add([PHOTO], "f4 u1", "ndimage.affine_transform(a, turn[::-1, [1, 0, 2]], order=1)",
    "cv2.warpAffine(a, turn, a.shape[::-1], flags=cv2.WARP_INVERSE_MAP | 1)")  # fmt: skip
add([(64, 64, 64)], "f4", "ndimage.gaussian_filter(a, 2)")

add([1000, 100_000, 10_000_000], "f8", "xp.histogram(a, 256)[0]")
add([1_000_000], "f4 u1", "xp.histogram(a, 256)[0]")
add([1_000_000], "u1 i8", "xp.bincount(a)")
add([100_000], "f8", "xp.digitize(a, np.arange(0.0, 255, 9))")
add([(1001, 1001), (100_000, 9), (101, 101)], "f4", "xp.median(a, axis=1)")
add([(1001, 1001), (9, 100_000)], "f4", "xp.median(a, axis=0)")
add([1000, 1_000_000], "f8", "xp.median(a)")
add([1_000_000], "f8", "xp.percentile(a, [5, 50, 95])")
add([1_000_000], "f4", "xp.partition(a, 1000)")
add([1_000_000], "f4", "xp.argpartition(a, 1000)")
add([1000, 65_536, 1_000_000, 10_000_000], "f4 f8", "xp.nanmax(a)")
for axis in 0, 1:
    add([(1000, 1000), (100_000, 4)], "f4", f"xp.nanmax(a, {axis})")
for name in "nansum", "nanmean", "nanstd", "nanargmax":
    add([1_000_000], "f8", f"xp.{name}(a)")

for name in "erfinv", "ndtr", "digamma", "logit":
    add([100_000], "f4 f8", f"special.{name}(a / 256)")
for method in (
    "integers(0, 9", "normal(1, 2", "uniform(1, 2", "exponential(2", "gamma(3, 2", "beta(2, 3",
    "poisson(4", "poisson(99", "binomial(9, 0.3", "binomial(99, 0.3", "choice(a",
):  # fmt: skip
    add([100_000], "f8", f"rng.{method}, len(a))")
add([100_000], "f8", "rng.permutation(a)")


def best_time(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    rng = np.random.default_rng(0)
    kernels = {side: rng.random((side, side), np.float32) / side**2 for side in range(1, 32)}
    shared = {"np": np, "cv2": cv2, "turn": cv2.getRotationMatrix2D((960, 540), 10, 1.1)}
    theirs = shared | {"xp": np, "ndimage": ndimage, "special": special, "rng": rng, "k": kernels}
    ours = shared | {"xp": tft, "ndimage": tft.ndimage, "special": tft.special}
    ours |= {"rng": tft.random.default_rng(0), "k": {n: tft.tensor(k) for n, k in kernels.items()}}
    print(f"{'':<76}{'peer, ms':>9}{'ours':>9}{'speed-up':>9}")
    for shape, dtype, expression, opencv in CASES:
        line = f"{expression} {dtype} {shape}"
        if not any(re.search(pattern, line) for pattern in sys.argv[1:] or [""]):
            continue
        a = (rng.random(shape) * 255).astype(dtype)
        peer = best_time(eval(f"lambda: {opencv or expression}", theirs | {"a": a}))
        own = best_time(eval(f"lambda: ({expression}).eval()", ours | {"a": tft.tensor(a)}))
        print(f"{line[-75:]:<76}{peer * 1e3:9.3f}{own * 1e3:9.3f}{peer / own:9.2f}", flush=True)


if __name__ == "__main__":
    main()
