/* The kernels of pooling, resizing and the norms of channels, for one float dtype. */
#include "kernels/templates/real_sum.h"

/* Runs shorter than a vector go through the same code, an element at a time. */
ALWAYS_INLINE vreal load_or_splat(const real *from, bool is_single) {
    return is_single ? splat(*from) : load(from);
}

ALWAYS_INLINE void store_or_first(real *to, vreal v, bool is_single) {
    if (is_single)
        *to = v[0];
    else
        store(to, v);
}

#include "kernels/templates/channel_norms.inc"
#include "kernels/templates/taps.inc"

INSTALLER(JOIN(images, PRECISION)) {
    dtype_kernels *k = &table->of[BY_PRECISION(TFT_F32, TFT_F64)];
    k->combine_taps = combine_taps;
    k->channel_norm = (channel_norm_kernels){measure_channels, transform_channels};
}
