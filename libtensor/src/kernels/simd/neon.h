#pragma once

#include <arm_neon.h>

#include "kernels/simd/narrow.h"

#define HAS_FMA 1

ALWAYS_INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
ALWAYS_INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return vfmaq_f64(c, a, b); }
ALWAYS_INLINE vf32 sqrt_f32(vf32 a) { return vsqrtq_f32(a); }
ALWAYS_INLINE vf64 sqrt_f64(vf64 a) { return vsqrtq_f64(a); }
ALWAYS_INLINE vf32 max_f32(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
ALWAYS_INLINE vf64 max_f64(vf64 a, vf64 b) { return vmaxq_f64(a, b); }
ALWAYS_INLINE vf32 min_f32(vf32 a, vf32 b) { return vminq_f32(a, b); }
ALWAYS_INLINE vf64 min_f64(vf64 a, vf64 b) { return vminq_f64(a, b); }

ALWAYS_INLINE bool any_lane(vbytes mask) { return vmaxvq_u32((uint32x4_t)mask) != 0; }

ALWAYS_INLINE vu64 multiply_low(vu64 a, vu64 b) {
    return (vu64)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
}

#define HAS_F16
ALWAYS_INLINE vf32 load_f16(const void *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}
ALWAYS_INLINE vf32 load_bf16(const void *from) { return (vf32)vshll_n_u16(vld1_u16(from), 16); }
ALWAYS_INLINE void store_f16(void *to, vf32 v) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(v)));
}
