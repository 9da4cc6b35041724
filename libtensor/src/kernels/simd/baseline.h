/* Any processor: lane-by-lane C, which compilers turn into the vector instructions there are. */
#pragma once

#include "kernels/simd/narrow.h"

#define HAS_FMA 0

ALWAYS_INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return a * b + c; }
ALWAYS_INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return a * b + c; }

ALWAYS_INLINE vf32 sqrt_f32(vf32 a) {
    return (vf32){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                  __builtin_sqrtf(a[3])};
}
ALWAYS_INLINE vf64 sqrt_f64(vf64 a) { return (vf64){__builtin_sqrt(a[0]), __builtin_sqrt(a[1])}; }

ALWAYS_INLINE vf32 max_f32(vf32 a, vf32 b) { return blend_f32((vbytes)(a > b), a, b); }
ALWAYS_INLINE vf64 max_f64(vf64 a, vf64 b) { return blend_f64((vbytes)(a > b), a, b); }
ALWAYS_INLINE vf32 min_f32(vf32 a, vf32 b) { return blend_f32((vbytes)(a < b), a, b); }
ALWAYS_INLINE vf64 min_f64(vf64 a, vf64 b) { return blend_f64((vbytes)(a < b), a, b); }

ALWAYS_INLINE bool any_lane(vbytes mask) { return (((vu64)mask)[0] | ((vu64)mask)[1]) != 0; }

ALWAYS_INLINE vu64 multiply_low(vu64 a, vu64 b) { return (a & UINT32_MAX) * (b & UINT32_MAX); }
