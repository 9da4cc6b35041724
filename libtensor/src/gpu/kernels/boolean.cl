/* bool. Memory from outside may hold any byte, so all but 0 is true. */

FUNCTION T OF(from_i64)(i64 a) { return a != 0; }
FUNCTION T OF(from_u64)(u64 a) { return a != 0; }
FUNCTION T OF(from_f32)(f32 a) { return a != 0; }
FUNCTION T OF(from_c64)(c64 a) { return a.re != 0 || a.im != 0; }
#ifdef HAS_F64
FUNCTION T OF(from_f64)(f64 a) { return a != 0; }
FUNCTION T OF(from_c128)(c128 a) { return a.re != 0 || a.im != 0; }
#endif

FUNCTION T OF(abs)(T a) { return a != 0; }
FUNCTION T OF(logical_not)(T a) { return !a; }
FUNCTION T OF(bitwise_not)(T a) { return !a; }
FUNCTION T OF(logical_and)(T a, T b) { return a && b; }
FUNCTION T OF(bitwise_and)(T a, T b) { return a && b; }
FUNCTION T OF(mul)(T a, T b) { return a && b; }
FUNCTION T OF(minimum)(T a, T b) { return a && b; }
FUNCTION T OF(logical_or)(T a, T b) { return a || b; }
FUNCTION T OF(bitwise_or)(T a, T b) { return a || b; }
FUNCTION T OF(add)(T a, T b) { return a || b; }
FUNCTION T OF(maximum)(T a, T b) { return a || b; }
FUNCTION T OF(logical_xor)(T a, T b) { return !a != !b; }
FUNCTION T OF(bitwise_xor)(T a, T b) { return !a != !b; }
FUNCTION T OF(ne)(T a, T b) { return !a != !b; }
FUNCTION T OF(eq)(T a, T b) { return !a == !b; }
FUNCTION T OF(lt)(T a, T b) { return !a && b; }
FUNCTION T OF(le)(T a, T b) { return !a || b; }
FUNCTION T OF(multiply_add)(T a, T b, T c) { return (a && b) || c; }
