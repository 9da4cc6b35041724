/* The complex functions that libm lacks, or has with other special values. In double precision. */
#pragma once

#include <complex.h>
#include <math.h>

/* CMPLX, which not every compiler's headers define. */
static inline double complex complex_of(double re, double im) {
    double complex z;
    ((double *)&z)[0] = re;
    ((double *)&z)[1] = im;
    return z;
}

/* The textbook formula where nothing can overflow or underflow; C's careful division elsewhere. */
static inline double complex complex_divide(double complex a, double complex b) {
    double p = creal(a), q = cimag(a), r = creal(b), s = cimag(b);
    if (s == 0) return complex_of(p / r, q / r);
    double top = p * p + q * q, bottom = r * r + s * s;
    if (!(top > 1e-200 && top < 1e200 && bottom > 1e-200 && bottom < 1e200)) return a / b;
    return complex_of((p * r + q * s) / bottom, (q * r - p * s) / bottom);
}

static inline double complex complex_sign(double complex z) {
    if (z == 0) return 0;
    double square = creal(z) * creal(z) + cimag(z) * cimag(z);
    if (square > 1e-200 && square < 1e200)
        return complex_of(creal(z) / sqrt(square), cimag(z) / sqrt(square));
    /* Scaled, so that the modulus neither overflows nor loses digits. */
    double scale = fmax(fabs(creal(z)), fabs(cimag(z)));
    double re = creal(z) / scale, im = cimag(z) / scale, size = hypot(re, im);
    return complex_of(re / size, im / size);
}

static inline double complex complex_expm1(double complex z) {
    double x = creal(z), y = cimag(z);
    if (z == 0) return complex_of(0, y); /* the Array API standard wants +0 for -0 too */
    if (!(fabs(x) < 1) || !isfinite(y)) return cexp(z) - 1;
    double half_sine = sin(y / 2);
    return complex_of(expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y));
}

static inline double complex complex_log1p(double complex z) {
    double x = creal(z), y = cimag(z);
    if (!(fabs(x) < 0.5 && fabs(y) < 0.5)) return clog(complex_of(1 + x, y));
    return complex_of(log1p(fma(y, y, fma(x, x, 2 * x))) / 2, atan2(y, 1 + x));
}

static inline double complex complex_log_over(double complex z, double log_of_base) {
    double complex natural = clog(z);
    return complex_of(creal(natural) / log_of_base, cimag(natural) / log_of_base);
}

/* Small whole exponents multiply, so that (1 + 2i)² is exact. */
static inline double complex complex_pow(double complex base, double complex exponent) {
    double n = creal(exponent);
    if (exponent == 0) return 1;
    if (base == 0 && n > 0) return 0;
    if (cimag(exponent) != 0 || n != trunc(n) || fabs(n) > 64) return cpow(base, exponent);
    double complex result = 1;
    for (int bits = (int)fabs(n); bits > 0; bits >>= 1, base *= base)
        if (bits & 1) result *= base;
    return n < 0 ? 1 / result : result;
}
