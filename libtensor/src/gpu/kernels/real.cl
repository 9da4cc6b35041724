/* float32 and float64. The math functions are the vendor's, which both dialects overload. */

FUNCTION T OF(from_i64)(i64 a) { return (T)a; }
FUNCTION T OF(from_u64)(u64 a) { return (T)a; }
FUNCTION T OF(from_f32)(f32 a) { return (T)a; }
#ifdef HAS_F64
FUNCTION T OF(from_f64)(f64 a) { return (T)a; }
#endif

FUNCTION T OF(add)(T a, T b) { return a + b; }
FUNCTION T OF(sub)(T a, T b) { return a - b; }
FUNCTION T OF(mul)(T a, T b) { return a * b; }
FUNCTION T OF(div)(T a, T b) { return a / b; }
FUNCTION T OF(multiply_add)(T a, T b, T c) { return fma(a, b, c); }
FUNCTION T OF(neg)(T a) { return -a; }
FUNCTION T OF(sign)(T a) { return a == a ? (T)((a > 0) - (a < 0)) : a; }
FUNCTION T OF(relu)(T a) { return a <= 0 ? (T)0 : a; }
FUNCTION T OF(maximum)(T a, T b) { return a > b || a != a ? a : b; }
FUNCTION T OF(minimum)(T a, T b) { return a < b || a != a ? a : b; }
FUNCTION flag OF(eq)(T a, T b) { return a == b; }
FUNCTION flag OF(ne)(T a, T b) { return a != b; }
FUNCTION flag OF(lt)(T a, T b) { return a < b; }
FUNCTION flag OF(le)(T a, T b) { return a <= b; }
FUNCTION flag OF(isnan)(T a) { return a != a; }
FUNCTION flag OF(isinf)(T a) { return fabs(a) == (T)INFINITY; }
FUNCTION flag OF(isfinite)(T a) { return fabs(a) < (T)INFINITY; }
FUNCTION flag OF(signbit)(T a) { return signbit(a) != 0; }

FUNCTION T OF(abs)(T a) { return fabs(a); }
FUNCTION T OF(sqrt)(T a) { return sqrt(a); }
FUNCTION T OF(floor)(T a) { return floor(a); }
FUNCTION T OF(ceil)(T a) { return ceil(a); }
FUNCTION T OF(trunc)(T a) { return trunc(a); }
FUNCTION T OF(round)(T a) { return rint(a); }
FUNCTION T OF(exp)(T a) { return exp(a); }
FUNCTION T OF(exp2)(T a) { return exp2(a); }
FUNCTION T OF(expm1)(T a) { return expm1(a); }
FUNCTION T OF(log)(T a) { return log(a); }
FUNCTION T OF(log2)(T a) { return log2(a); }
FUNCTION T OF(log10)(T a) { return log10(a); }
FUNCTION T OF(log1p)(T a) { return log1p(a); }
FUNCTION T OF(sin)(T a) { return sin(a); }
FUNCTION T OF(cos)(T a) { return cos(a); }
FUNCTION T OF(tan)(T a) { return tan(a); }
FUNCTION T OF(asin)(T a) { return asin(a); }
FUNCTION T OF(acos)(T a) { return acos(a); }
FUNCTION T OF(atan)(T a) { return atan(a); }
FUNCTION T OF(sinh)(T a) { return sinh(a); }
FUNCTION T OF(cosh)(T a) { return cosh(a); }
FUNCTION T OF(tanh)(T a) { return tanh(a); }
FUNCTION T OF(asinh)(T a) { return asinh(a); }
FUNCTION T OF(acosh)(T a) { return acosh(a); }
FUNCTION T OF(atanh)(T a) { return atanh(a); }
FUNCTION T OF(erf)(T a) { return erf(a); }
FUNCTION T OF(erfc)(T a) { return erfc(a); }
FUNCTION T OF(lgamma)(T a) { return lgamma(a); }
FUNCTION T OF(pow)(T a, T b) { return pow(a, b); }
FUNCTION T OF(atan2)(T a, T b) { return atan2(a, b); }
FUNCTION T OF(hypot)(T a, T b) { return hypot(a, b); }
FUNCTION T OF(copysign)(T a, T b) { return copysign(a, b); }
FUNCTION T OF(nextafter)(T a, T b) { return nextafter(a, b); }
FUNCTION T OF(polygamma)(T n, T a) { return (T)polygamma(n, a); }

FUNCTION T OF(sigmoid)(T a) {
    T e = exp(-fabs(a));
    return (a < 0 ? e : (T)1) / (1 + e);
}

/* Both stop at -100, so that minus infinity gives 0. */
FUNCTION T OF(gelu)(T a) {
    a = a < -100 ? (T)(-100) : a;
    return a / 2 * erfc(a * (T)(-0.70710678118654752440));
}

FUNCTION T OF(gelu_tanh)(T a) {
    a = a < -100 ? (T)(-100) : a;
    return a * OF(sigmoid)(a * fma(a * a, (T)0.07135481627260024878, (T)1.59576912160573071176));
}

FUNCTION T OF(logaddexp)(T a, T b) {
    T gap = a == b ? (T)0 : fabs(a - b); /* equal infinities are no distance apart */
    return OF(maximum)(a, b) + log1p(exp(-gap));
}

FUNCTION flag OF(overshoots)(T rest, T divisor) {
    return rest != 0 && rest == rest && (rest < 0) != (divisor < 0);
}

FUNCTION T OF(remainder)(T a, T b) {
    T rest = fmod(a, b);
    return copysign(OF(overshoots)(rest, b) ? rest + b : rest, b);
}

FUNCTION T OF(floor_divide)(T a, T b) {
    T rest = fmod(a, b), ratio = a / b;
    return b == 0 || OF(isinf)(a) || OF(isinf)(b)
               ? ratio
               : copysign(rint((a - rest) / b) - OF(overshoots)(rest, b), ratio);
}
