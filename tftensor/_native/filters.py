"""The prototypes of libtensor's image filters, and of sampling at coordinates."""

from ctypes import POINTER, c_char_p, c_double, c_int, c_void_p

from ..dtypes import c_dim_t
from .prototypes import maker

_ARRAY, _LIST, _BORDER = c_void_p, c_char_p, (c_int, c_double)
_TYPED = (*_BORDER, c_int)
_RANKED = (c_int, _LIST, _ARRAY, _LIST, *_BORDER)

# The values of tft_border_mode.
MODES = {
    "reflect": 0, "grid-mirror": 0, "constant": 1, "nearest": 2, "mirror": 3, "wrap": 4,
    "grid-constant": 5, "grid-wrap": 6,
}  # fmt: skip

correlate = maker("correlate_filter", _ARRAY, _ARRAY, _LIST, *_TYPED)
convolve = maker("convolve_filter", _ARRAY, _ARRAY, _LIST, *_TYPED)
correlate1d = maker("correlate_filter1d", _ARRAY, _ARRAY, c_int, c_dim_t, *_TYPED)
convolve1d = maker("convolve_filter1d", _ARRAY, _ARRAY, c_int, c_dim_t, *_TYPED)
gaussian_filter = maker("gaussian_filter", _ARRAY, c_int, _LIST, _LIST, _LIST, *_TYPED)
uniform_filter = maker("uniform_filter", _ARRAY, c_int, _LIST, _LIST, *_TYPED)
sobel = maker("sobel", _ARRAY, c_int, *_TYPED)
rank_filter = maker("rank_filter", _ARRAY, c_dim_t, *_RANKED)
median_filter = maker("median_filter", _ARRAY, *_RANKED)
minimum_filter = maker("minimum_filter", _ARRAY, *_RANKED)
maximum_filter = maker("maximum_filter", _ARRAY, *_RANKED)
map_coordinates = maker("map_coordinates", _ARRAY, _ARRAY, c_int, *_TYPED)
affine_transform = maker("affine_transform", *[_ARRAY] * 3, c_int, POINTER(c_dim_t), c_int, *_TYPED)
