/* Integers. Arithmetic is done in an unsigned type, where it wraps. */
#if BITS == 64
#define WRAPPING u64
#else
#define WRAPPING u32
#endif
#define IS_SIGNED ((T)(-1) < 0)
#define HIGHEST ((T)(~(u64)0 >> (64 - BITS + IS_SIGNED)))
#define LOWEST ((T)~HIGHEST)
#define SATURATED(Real, a)                                                                         \
    (a >= (Real)HIGHEST ? HIGHEST : a <= (Real)LOWEST ? LOWEST : a == a ? (T)a : (T)0)

FUNCTION T OF(from_i64)(i64 a) { return (T)a; }
FUNCTION T OF(from_u64)(u64 a) { return (T)a; }
FUNCTION T OF(from_f32)(f32 a) { return SATURATED(f32, a); }
#ifdef HAS_F64
FUNCTION T OF(from_f64)(f64 a) { return SATURATED(f64, a); }
#endif

FUNCTION T OF(add)(T a, T b) { return (T)((WRAPPING)a + (WRAPPING)b); }
FUNCTION T OF(sub)(T a, T b) { return (T)((WRAPPING)a - (WRAPPING)b); }
FUNCTION T OF(mul)(T a, T b) { return (T)((WRAPPING)a * (WRAPPING)b); }
FUNCTION T OF(multiply_add)(T a, T b, T c) { return OF(add)(OF(mul)(a, b), c); }
FUNCTION T OF(neg)(T a) { return OF(sub)(0, a); }
FUNCTION T OF(abs)(T a) { return a < 0 ? OF(neg)(a) : a; }
FUNCTION T OF(sign)(T a) { return (T)((a > 0) - (a < 0)); }
FUNCTION T OF(maximum)(T a, T b) { return a > b ? a : b; }
FUNCTION T OF(minimum)(T a, T b) { return a < b ? a : b; }
FUNCTION flag OF(eq)(T a, T b) { return a == b; }
FUNCTION flag OF(ne)(T a, T b) { return a != b; }
FUNCTION flag OF(lt)(T a, T b) { return a < b; }
FUNCTION flag OF(le)(T a, T b) { return a <= b; }
FUNCTION T OF(bitwise_not)(T a) { return (T)~a; }
FUNCTION T OF(bitwise_and)(T a, T b) { return a & b; }
FUNCTION T OF(bitwise_or)(T a, T b) { return a | b; }
FUNCTION T OF(bitwise_xor)(T a, T b) { return a ^ b; }

FUNCTION T OF(bitwise_left_shift)(T a, T b) { return (T)((u64)b < BITS ? (WRAPPING)a << b : 0); }
FUNCTION T OF(bitwise_right_shift)(T a, T b) { return (T)((u64)b < BITS ? a >> b : -(a < 0)); }

FUNCTION T OF(floor_divide)(T a, T b) {
    if (b == 0) return 0;
    if (IS_SIGNED && b == (T)(-1)) return OF(neg)(a);
    return (T)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

FUNCTION T OF(remainder)(T a, T b) {
    return b == 0 ? b : OF(sub)(a, OF(mul)(OF(floor_divide)(a, b), b));
}

FUNCTION T OF(pow)(T base, T exponent) {
    if (exponent < 0) return base == (T)(-1) && exponent & 1 ? base : (T)(OF(abs)(base) == 1);
    T result = 1;
    for (; exponent != 0; exponent >>= 1, base = OF(mul)(base, base))
        if (exponent & 1) result = OF(mul)(result, base);
    return result;
}

#undef WRAPPING
