"""Filters and geometric transforms of images of any rank, with SciPy's names and arguments.

`output` is a dtype, by default the input's, or a tensor to write to. `mode` says what lies beyond
the borders: "reflect", "constant" (which is `cval`), "nearest", "mirror" or "wrap". `origin` shifts
a window, and `axes` are those that it spans. None of these functions has a gradient.

>>> tft.ndimage.median_filter(tft.tensor([1, 9, 2, 3, 4]), 3).tolist()
[1, 2, 3, 3, 4]
"""

from .. import _naming
from ._linear import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)
from ._ranks import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)
from ._warps import affine_transform, map_coordinates

__all__ = [
    "affine_transform", "convolve", "convolve1d", "correlate", "correlate1d", "gaussian_filter",
    "gaussian_filter1d", "laplace", "map_coordinates", "maximum_filter", "maximum_filter1d",
    "median_filter", "minimum_filter", "minimum_filter1d", "percentile_filter", "prewitt",
    "rank_filter", "sobel", "uniform_filter", "uniform_filter1d",
]  # fmt: skip

_naming.publish(__name__, [globals()[name] for name in __all__])
