"""The prototypes of libtensor's quantiles, partitions, histograms and reductions without NaN."""

from ctypes import c_bool, c_char_p, c_int, c_void_p

from ..dtypes import c_dim_t
from .prototypes import maker

_AXES = (c_int, c_char_p, c_bool)

# In the order of tft_quantile_method.
METHODS = (
    "linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf",
    "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased",
    "normal_unbiased",
)  # fmt: skip

nansum = maker("nansum", c_void_p, *_AXES)
nanmean = maker("nanmean", c_void_p, *_AXES)
nanmax = maker("nanmax", c_void_p, *_AXES)
nanmin = maker("nanmin", c_void_p, *_AXES)
median = maker("median", c_void_p, *_AXES)
nanmedian = maker("nanmedian", c_void_p, *_AXES)
quantile = maker("quantile", c_void_p, c_void_p, *_AXES, c_int)
nanquantile = maker("nanquantile", c_void_p, c_void_p, *_AXES, c_int)
partition = maker("partition", c_void_p, c_void_p, c_int)
argpartition = maker("argpartition", c_void_p, c_void_p, c_int)
histogram_bin_edges = maker("histogram_bin_edges", c_void_p, c_dim_t, c_char_p)
histogram = maker("histogram", c_void_p, c_void_p, c_void_p)
