/* What the two sets with 16-byte vectors share. None of it needs an intrinsic. */
#pragma once

#ifdef __clang__
#define SHUFFLE(type, a, b, ...) (vbytes) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define SHUFFLE(type, a, b, ...)                                                                   \
    (vbytes) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

ALWAYS_INLINE vf32 blend_f32(vbytes mask, vf32 a, vf32 b) {
    return (vf32)((mask & (vbytes)a) | (~mask & (vbytes)b));
}
ALWAYS_INLINE vf64 blend_f64(vbytes mask, vf64 a, vf64 b) {
    return (vf64)blend_f32(mask, (vf32)a, (vf32)b);
}

ALWAYS_INLINE vbytes unordered_f32(vf32 a, vf32 b) { return (vbytes)((a != a) | (b != b)); }
ALWAYS_INLINE vbytes unordered_f64(vf64 a, vf64 b) { return (vbytes)((a != a) | (b != b)); }

ALWAYS_INLINE vbytes zip_low(vbytes a, vbytes b, int width) {
    if (width == 1)
        return SHUFFLE(vbytes, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    if (width == 2) return SHUFFLE(vu16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    return width == 4 ? SHUFFLE(vu32, a, b, 0, 4, 1, 5) : SHUFFLE(vu64, a, b, 0, 2);
}
ALWAYS_INLINE vbytes zip_high(vbytes a, vbytes b, int width) {
    if (width == 1)
        return SHUFFLE(vbytes, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    if (width == 2) return SHUFFLE(vu16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    return width == 4 ? SHUFFLE(vu32, a, b, 2, 6, 3, 7) : SHUFFLE(vu64, a, b, 1, 3);
}

ALWAYS_INLINE vbytes load_pieces(const char *from, ptrdiff_t step) {
    (void)step;
    return load_bytes(from);
}

ALWAYS_INLINE void stream_bytes(void *to, vbytes v) { store_bytes(to, v); }
ALWAYS_INLINE void stream_fence(void) {}

/* Each byte keeps the bit of its place, and a product adds them up in the top byte. */
ALWAYS_INLINE uint64_t zero_bytes(vbytes v) {
    const uint64_t own_bits = 0x8040201008040201, each_byte = 0x0101010101010101;
    vu64 halves = (vu64)(v == 0) & own_bits;
    return halves[0] * each_byte >> 56 | halves[1] * each_byte >> 56 << 8;
}
