#include "core/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/half.h"
#include "runtime/status.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "narrow integers are a word's first bytes");

tft_scalar tft_bool(bool value) { return (tft_scalar){TFT_SCALAR_BOOL, {.b = value}}; }
tft_scalar tft_int(int64_t value) { return (tft_scalar){TFT_SCALAR_INT, {.i = value}}; }
tft_scalar tft_uint(uint64_t value) { return (tft_scalar){TFT_SCALAR_UINT, {.u = value}}; }
tft_scalar tft_float(double value) { return (tft_scalar){TFT_SCALAR_FLOAT, {.f = value}}; }
tft_scalar tft_complex(double real, double imag) {
    return (tft_scalar){TFT_SCALAR_COMPLEX, {.c = {real, imag}}};
}

tft_status scalar_check(const tft_scalar *scalar) {
    if ((unsigned)scalar->kind <= TFT_SCALAR_COMPLEX) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "%d is not a kind of scalar", (int)scalar->kind);
}

dtype_kind scalar_kind(const tft_scalar *scalar) {
    static const dtype_kind kinds[] = {KIND_BOOL, KIND_INTEGER, KIND_INTEGER, KIND_FLOAT,
                                       KIND_COMPLEX};
    return kinds[scalar->kind];
}

double scalar_real(const tft_scalar *scalar) {
    switch (scalar->kind) {
    case TFT_SCALAR_BOOL: return scalar->as.b;
    case TFT_SCALAR_INT: return (double)scalar->as.i;
    case TFT_SCALAR_UINT: return (double)scalar->as.u;
    default: return scalar->as.f;
    }
}

double scalar_imag(const tft_scalar *scalar) {
    return scalar->kind == TFT_SCALAR_COMPLEX ? scalar->as.c[1] : 0;
}

bool scalar_equals(const tft_scalar *scalar, double value) {
    return scalar_real(scalar) == value && scalar_imag(scalar) == 0;
}

static bool fits_float32(double value) { return !isinf((float)value) || isinf(value); }

static bool fits_integer(const tft_scalar *scalar, tft_dtype dtype) {
    bool is_unsigned = dtypes[dtype].is_unsigned;
    int bits = 8 * dtype_width(dtype) - !is_unsigned;
    uint64_t highest = UINT64_MAX >> (64 - bits);
    switch (scalar->kind) {
    case TFT_SCALAR_BOOL: return true;
    case TFT_SCALAR_UINT: return scalar->as.u <= highest;
    case TFT_SCALAR_INT:
        return scalar->as.i >= 0 ? scalar->as.u <= highest
                                 : !is_unsigned && ~scalar->as.u <= highest;
    default: {
        double whole = trunc(scalar->as.f), limit = 2 * (double)(highest / 2 + 1);
        return whole < limit && whole >= (is_unsigned ? 0 : -limit);
    }
    }
}

static uint16_t nearest_half(const tft_scalar *scalar, tft_dtype dtype) {
    float odd = odd_float(scalar->kind == TFT_SCALAR_INT    ? odd_signed_double(scalar->as.i)
                          : scalar->kind == TFT_SCALAR_UINT ? odd_double(scalar->as.u)
                                                            : scalar_real(scalar));
    return dtype == TFT_F16 ? narrow_to_f16(odd) : narrow_to_bf16(odd);
}

static bool fits_half(const tft_scalar *scalar, tft_dtype dtype) {
    int infinity = dtype == TFT_F16 ? F16_INFINITY : BF16_INFINITY;
    return (nearest_half(scalar, dtype) & 0x7fff) != infinity || isinf(scalar_real(scalar));
}

bool scalar_fits(const tft_scalar *scalar, tft_dtype dtype) {
    if (kind_of(dtype) == KIND_INTEGER) return fits_integer(scalar, dtype);
    if (is_half(dtype)) return fits_half(scalar, dtype);
    if (dtype_part(dtype) != TFT_F32) return true;
    return fits_float32(scalar_real(scalar)) && fits_float32(scalar_imag(scalar));
}

static tft_status overflow(const tft_scalar *scalar, tft_dtype dtype) {
    char text[64];
    if (scalar->kind == TFT_SCALAR_INT)
        snprintf(text, sizeof text, "%" PRId64, scalar->as.i);
    else if (scalar->kind == TFT_SCALAR_UINT)
        snprintf(text, sizeof text, "%" PRIu64, scalar->as.u);
    else if (scalar->kind == TFT_SCALAR_FLOAT)
        snprintf(text, sizeof text, "%g", scalar->as.f);
    else
        snprintf(text, sizeof text, "%g%+gj", scalar->as.c[0], scalar->as.c[1]);
    return FAIL(TFT_ERR_OVERFLOW, "the scalar %s does not fit %s", text, dtype_name(dtype));
}

static uint64_t integer_bits(const tft_scalar *scalar) {
    if (scalar_kind(scalar) == KIND_INTEGER) return scalar->as.u;
    double value = scalar_real(scalar);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

/* An integer goes straight to float: by way of double it would be rounded twice. */
static float nearest_float32(const tft_scalar *scalar) {
    if (scalar->kind == TFT_SCALAR_INT) return (float)scalar->as.i;
    return scalar->kind == TFT_SCALAR_UINT ? (float)scalar->as.u : (float)scalar_real(scalar);
}

tft_status scalar_to_cell(cell *out, const tft_scalar *scalar, tft_dtype dtype) {
    if (scalar->kind == TFT_SCALAR_COMPLEX) TRY(dtype_check_cast(TFT_C128, dtype));
    if (!scalar_fits(scalar, dtype)) return overflow(scalar, dtype);
    *out = (cell){{0, 0}};
    if (dtype == TFT_BOOL) {
        out->words[0] = !scalar_equals(scalar, 0);
    } else if (kind_of(dtype) == KIND_INTEGER) {
        out->words[0] = integer_bits(scalar) & (UINT64_MAX >> (64 - 8 * dtype_width(dtype)));
    } else if (is_half(dtype)) {
        out->words[0] = nearest_half(scalar, dtype);
    } else if (dtype_part(dtype) == TFT_F32) {
        out->f32[0] = nearest_float32(scalar);
        out->f32[1] = (float)scalar_imag(scalar);
    } else {
        out->f64[0] = scalar_real(scalar);
        out->f64[1] = scalar_imag(scalar);
    }
    return TFT_OK;
}

cell cell_of(double value, tft_dtype dtype) {
    cell converted = {{0, 0}};
    tft_scalar scalar = tft_float(value);
    scalar_to_cell(&converted, &scalar, dtype);
    return converted;
}

tft_scalar scalar_from_element(const void *element, tft_dtype dtype) {
    cell value = {{0, 0}};
    memcpy(&value, element, (size_t)dtype_width(dtype));
    switch (dtype) {
    case TFT_BOOL: return tft_bool(value.words[0] != 0);
    case TFT_F16: return tft_float(widen_f16((uint16_t)value.words[0]));
    case TFT_BF16: return tft_float(widen_bf16((uint16_t)value.words[0]));
    case TFT_F32: return tft_float(value.f32[0]);
    case TFT_F64: return tft_float(value.f64[0]);
    case TFT_C64: return tft_complex(value.f32[0], value.f32[1]);
    case TFT_C128: return tft_complex(value.f64[0], value.f64[1]);
    default: {
        if (dtypes[dtype].is_unsigned) return tft_uint(value.words[0]);
        int unused_bits = 64 - 8 * dtype_width(dtype);
        return tft_int((int64_t)(value.words[0] << unused_bits) >> unused_bits);
    }
    }
}
