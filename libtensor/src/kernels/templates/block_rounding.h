/* Rounding a group of floats to bytes. */
#pragma once

#include "core/half.h"
#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

/* A group is read once, so its codes stay in range whoever writes to it. The copy is in whole
 * vectors, since loading one that was stored in parts stalls. */
ALWAYS_INLINE void read_group(float *group, const float *in) {
    UNROLLED for (int at = 0; at < GROUP_LENGTH; at += VECTOR_BYTES / 4) {
        store_bytes(group + at, load_bytes(in + at));
    }
}

/* Sizes compare as their bits do, with NaN above all. */
ALWAYS_INLINE float largest_size(const float *group) {
    int32_t most = 0;
    for (int i = 0; i < GROUP_LENGTH; i++) {
        int32_t size = (int32_t)(bits_of_float(group[i]) & INT32_MAX);
        most = size > most ? size : most;
    }
    return float_of_bits((uint32_t)most);
}

/* Halves go away from zero. The largest float below 0.5 is added, as 0.5 would carry that one up.
 */
ALWAYS_INLINE int nearest(float value) {
    return (int)(value + __builtin_copysignf(0x1.fffffep-2f, value));
}

/* Activations: gives the scale, and the sum of the codes of each half. A group that is not finite
 * gets codes of 0, whose products with its scale are NaN. */
ALWAYS_INLINE float round_group(int8_t *codes, int sums[2], const float *in) {
    float x[GROUP_LENGTH];
    int32_t wide[GROUP_LENGTH] = {0};
    read_group(x, in);
    float size = largest_size(x);
    if (LIKELY(size > 0 && size < __builtin_inff())) /* 127 / size could overflow */
        for (int i = 0; i < GROUP_LENGTH; i++) wide[i] = nearest(x[i] / size * 127);
    /* The halves share one sum, 16 bits apart. */
    typedef uint32_t four __attribute__((vector_size(16)));
    four parts[VECTOR_BYTES / 16];
    vu32 lanes = {0};
    UNROLLED for (int at = 0; at < GROUP_LENGTH; at += VECTOR_BYTES / 4) {
        lanes += (vu32)load_bytes(wide + at) << (at & 16);
    }
    memcpy(parts, &lanes, sizeof lanes);
    UNROLLED for (int i = 1; i < VECTOR_BYTES / 16; i++) parts[0] += parts[i];
    int both = (int)((parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]));
    for (int i = 0; i < GROUP_LENGTH; i++) codes[i] = (int8_t)wide[i];
    sums[0] = (int16_t)both;
    sums[1] = (both - sums[0]) >> 16;
    return size / 127;
}
