/* Casts between a float dtype and the two 16-bit ones. */
#include "core/half.h"

#if REAL_BITS == 32 && defined(HAS_F16)
KERNEL(to_f16) {
    size_t i = 0;
    UNROLLED_BY_FOUR for (; i + LANES <= count; i += LANES)
        store_f16((uint16_t *)out + i, load((const float *)first + i));
    if (i == count) return;
    vbytes narrow = {0};
    store_f16(&narrow, load_few((const float *)first + i, count - i, 0));
    store_first((uint16_t *)out + i, narrow, (count - i) * sizeof(uint16_t));
}

KERNEL(from_f16) {
    size_t i = 0;
    UNROLLED_BY_FOUR for (; i + LANES <= count; i += LANES)
        store((float *)out + i, load_f16((const uint16_t *)first + i));
    if (i == count) return;
    vbytes narrow =
        load_first((const uint16_t *)first + i, (count - i) * sizeof(uint16_t), (vbytes){0});
    store_few((float *)out + i, load_f16(&narrow), count - i);
}
#elif REAL_BITS == 32
MAP1(to_f16, uint16_t, float, narrow_to_f16(a))
MAP1(from_f16, float, uint16_t, widen_f16(a))
#endif

#if REAL_BITS == 32
MAP1(to_bf16, uint16_t, float, narrow_to_bf16(a))
MAP1(from_bf16, float, uint16_t, widen_bf16(a))
#else
MAP1(to_f16, uint16_t, double, narrow_to_f16(odd_float(a)))
MAP1(to_bf16, uint16_t, double, narrow_to_bf16(odd_float(a)))
MAP1(from_f16, double, uint16_t, widen_f16(a))
MAP1(from_bf16, double, uint16_t, widen_bf16(a))
#endif

static void install_half_casts(kernel_table *table, tft_dtype own) {
    table->of[own].cast_to[TFT_F16] = to_f16_kernel;
    table->of[own].cast_to[TFT_BF16] = to_bf16_kernel;
    table->of[TFT_F16].cast_to[own] = from_f16_kernel;
    table->of[TFT_BF16].cast_to[own] = from_bf16_kernel;
}
