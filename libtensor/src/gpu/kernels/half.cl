/* float16 and bfloat16, which are only cast and stepped. core/half.h explains the rounding. */
#if IS_BFLOAT
#define HALF_INFINITY 0x7f80
FUNCTION f32 OF(widen)(T a) { return F32_OF_BITS((u32)a << 16); }
FUNCTION T OF(from_f32)(f32 a) {
    u32 bits = BITS_OF_F32(a);
    return (T)((a != a ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
#elif defined(__CUDACC_RTC__)
#define HALF_INFINITY 0x7c00
FUNCTION f32 OF(widen)(T a) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(a));
    return wide;
}
FUNCTION T OF(from_f32)(f32 a) {
    T narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(a));
    return narrow;
}
#else
#define HALF_INFINITY 0x7c00
FUNCTION f32 OF(widen)(T a) { return vload_half(0, (const half *)&a); }
FUNCTION T OF(from_f32)(f32 a) {
    T narrow;
    vstore_half_rte(a, 0, (half *)&narrow);
    return narrow;
}
#endif

FUNCTION T OF(from_u64)(u64 a) {
    int lost = a >> 24 ? 40 - (int)LEADING_ZEROS(a) : 0;
    u64 kept = a >> lost;
    return OF(from_f32)((f32)((kept | (kept << lost != a)) << lost));
}

FUNCTION T OF(from_i64)(i64 a) {
    return (T)(a < 0 ? OF(from_u64)(-(u64)a) | 0x8000 : OF(from_u64)(a));
}

#ifdef HAS_F64
FUNCTION T OF(from_f64)(f64 a) {
    f32 nearest = (f32)a;
    f64 size = fabs(a), rounded = fabs((f64)nearest);
    u32 bits = (BITS_OF_F32(nearest) - (rounded > size)) | (rounded > size || rounded < size);
    return OF(from_f32)(F32_OF_BITS(bits));
}
#endif

FUNCTION T OF(nextafter)(T from, T to) {
    int from_size = from & 0x7fff, to_size = to & 0x7fff;
    if (from_size > HALF_INFINITY) return from;
    if (to_size > HALF_INFINITY || from == to || from_size + to_size == 0) return to;
    if (from_size == 0) return (T)((to & 0x8000) | 1);
    return (T)(!((from ^ to) & 0x8000) && to_size > from_size ? from + 1 : from - 1);
}

#undef HALF_INFINITY
