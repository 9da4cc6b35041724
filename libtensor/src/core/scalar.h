/* Conversion between tagged scalars and elements. */
#pragma once

#include "core/dtype.h"

/* One element of any dtype, in its first bytes. The rest are zero, so cells compare by memcmp. */
typedef union {
    uint64_t words[2];
    float f32[2];
    double f64[2];
} cell;

tft_status scalar_check(const tft_scalar *scalar);
dtype_kind scalar_kind(const tft_scalar *scalar);

/* The parts, rounded. */
double scalar_real(const tft_scalar *scalar);
double scalar_imag(const tft_scalar *scalar);

bool scalar_equals(const tft_scalar *scalar, double value);

/* Whether the scalar is within the dtype's range, once truncated if the dtype is an integer. */
bool scalar_fits(const tft_scalar *scalar, tft_dtype dtype);

/* Fails unless it fits. */
tft_status scalar_to_cell(cell *out, const tft_scalar *scalar, tft_dtype dtype);

/* For the library's own constants, which always fit. */
cell cell_of(double value, tft_dtype dtype);

/* For float32 and float64. */
static inline bool cell_is_one(const cell *value, tft_dtype dtype) {
    return dtype == TFT_F32 ? value->f32[0] == 1 : value->f64[0] == 1;
}

tft_scalar scalar_from_element(const void *element, tft_dtype dtype);
