/* Casts from `element`, whose number is VALUE(a), to the inexact dtypes and bool. */

/* Vectors convert between floats and int32 quickly, but before AVX-512 not wider integers, and
 * saturating is slow. So a stretch whose numbers are all in a range goes by way of int32. */
#define BY_INT32(name, Out, expression, is_beyond)                                                 \
    MAP1(any_##name, Out, element, expression)                                                     \
    KERNEL(name) {                                                                                 \
        for (size_t at = 0, length; at < count; at += length) {                                    \
            const element *from = (const element *)first + at;                                     \
            Out *to = (Out *)out + at;                                                             \
            element_index beyond = 0;                                                              \
            length = (size_t)min64((int64_t)(count - at), 256);                                    \
            UNROLLED_BY_FOUR for (size_t i = 0; i < length; i++) {                                 \
                element a = from[i];                                                               \
                beyond |= (is_beyond);                                                             \
            }                                                                                      \
            if (beyond) {                                                                          \
                any_##name##_kernel(to, from, from, from, length);                                 \
                continue;                                                                          \
            }                                                                                      \
            INDEPENDENT for (size_t i = 0; i < length; i++) to[i] = (Out)(int32_t)from[i];         \
        }                                                                                          \
    }

COMPARISON(to_bool, a != 0)
#if defined(INTEGER_BITS) && INTEGER_BITS == 64
#define BEYOND_INT32 (((uint64_t)a + (IS_SIGNED ? 1u << 31 : 0)) >> (31 + IS_SIGNED))
BY_INT32(to_f32, float, (float)a, BEYOND_INT32)
BY_INT32(to_f64, double, (double)a, BEYOND_INT32)
#else
MAP1(to_f32, float, element, (float)VALUE(a))
MAP1(to_f64, double, element, (double)VALUE(a))
#endif
MAP1(to_c64, pair32, element, ((pair32){(float)VALUE(a), 0}))
MAP1(to_c128, pair64, element, ((pair64){(double)VALUE(a), 0}))

static void install_inexact_casts(dtype_kernels *k) {
    k->cast_to[TFT_BOOL] = to_bool_kernel;
    k->cast_to[TFT_F32] = to_f32_kernel;
    k->cast_to[TFT_F64] = to_f64_kernel;
    k->cast_to[TFT_C64] = to_c64_kernel;
    k->cast_to[TFT_C128] = to_c128_kernel;
}

#ifndef REAL_BITS
/* Between integers a cast keeps the low bits, whatever the target's sign. */
MAP1(to_8, uint8_t, element, (uint8_t)VALUE(a))
MAP1(to_16, uint16_t, element, (uint16_t)VALUE(a))
MAP1(to_32, uint32_t, element, (uint32_t)VALUE(a))
MAP1(to_64, uint64_t, element, (uint64_t)VALUE(a))

static void install_integer_casts(dtype_kernels *k) {
    k->cast_to[TFT_U8] = k->cast_to[TFT_I8] = to_8_kernel;
    k->cast_to[TFT_U16] = k->cast_to[TFT_I16] = to_16_kernel;
    k->cast_to[TFT_U32] = k->cast_to[TFT_I32] = to_32_kernel;
    k->cast_to[TFT_U64] = k->cast_to[TFT_I64] = to_64_kernel;
}
#else
/* The limits are powers of two or their neighbours, so a rounded one still separates the values
 * that fit from those that do not. */
#define WITHIN(lowest, highest)                                                                    \
    (a < (element)(highest) ? (a > (element)(lowest) ? a : (element)(lowest)) : 0)
#define SATURATE(Type, lowest, highest)                                                            \
    ((Type)WITHIN(lowest, highest) | (-(Type)(a >= (element)(highest)) & (highest)))

#define OUTSIDE(low, high) (~(-(real_bits)(a > (element)(low)) & -(real_bits)(a < (element)(high))))
#define NARROWING(name, Out, lowest, highest)                                                      \
    BY_INT32(name, Out, (Out)SATURATE(int32_t, lowest, highest),                                   \
             OUTSIDE(lowest - 1.0, highest + 1.0))
#define WIDENING(name, Out, lowest, highest)                                                       \
    BY_INT32(name, Out,                                                                            \
             LIKELY(!OUTSIDE(lowest ? -0x1p63 : -1, 0x1p63)) ? (Out)(int64_t)a                     \
                                                             : SATURATE(Out, lowest, highest),     \
             OUTSIDE(lowest ? -0x1p31 : -1, 0x1p31))

NARROWING(to_u8, uint8_t, 0, UINT8_MAX)
NARROWING(to_u16, uint16_t, 0, UINT16_MAX)
NARROWING(to_i8, int8_t, INT8_MIN, INT8_MAX)
NARROWING(to_i16, int16_t, INT16_MIN, INT16_MAX)
#if REAL_BITS == 32
NARROWING(to_i32, int32_t, INT32_MIN, INT32_MAX)
#else
/* A double holds both limits exactly, so one pass can clamp and convert. */
KERNEL(to_i32) {
    typedef int32_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
    const element *from = first;
    size_t i = 0;
    UNROLLED_BY_FOUR for (; i + LANES <= count; i += LANES) {
        vreal a = load(from + i);
        a = lesser_of(greater_of(only(a == a, a), splat(INT32_MIN)), splat(INT32_MAX));
        half_vector converted = __builtin_convertvector(a, half_vector);
        memcpy((int32_t *)out + i, &converted, sizeof converted);
    }
    for (; i < count; i++) {
        element a = from[i];
        ((int32_t *)out)[i] = SATURATE(int32_t, INT32_MIN, INT32_MAX);
    }
}
#endif
BY_INT32(to_u32, uint32_t, SATURATE(uint32_t, 0, UINT32_MAX), OUTSIDE(-1, 0x1p31))
WIDENING(to_u64, uint64_t, 0, UINT64_MAX)
WIDENING(to_i64, int64_t, INT64_MIN, INT64_MAX)

static void install_integer_casts(dtype_kernels *k) {
    k->cast_to[TFT_U8] = to_u8_kernel;
    k->cast_to[TFT_U16] = to_u16_kernel;
    k->cast_to[TFT_U32] = to_u32_kernel;
    k->cast_to[TFT_U64] = to_u64_kernel;
    k->cast_to[TFT_I8] = to_i8_kernel;
    k->cast_to[TFT_I16] = to_i16_kernel;
    k->cast_to[TFT_I32] = to_i32_kernel;
    k->cast_to[TFT_I64] = to_i64_kernel;
}
#endif
