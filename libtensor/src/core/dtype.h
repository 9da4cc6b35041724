/* Element types and the rules that combine them. */
#pragma once

#include "device/device.h"

enum { DTYPE_SLOTS = 15, MAX_WIDTH = 16 };

/* In the order of promotion. */
typedef enum { KIND_BOOL, KIND_INTEGER, KIND_FLOAT, KIND_COMPLEX } dtype_kind;

typedef struct {
    const char *name; /* NULL for a value that is no dtype */
    int width;        /* in bytes */
    dtype_kind kind;
    bool is_unsigned;
} dtype_info;

extern const dtype_info dtypes[DTYPE_SLOTS];

static inline const char *dtype_name(tft_dtype dtype) { return dtypes[dtype].name; }
static inline int dtype_width(tft_dtype dtype) { return dtypes[dtype].width; }
static inline dtype_kind kind_of(tft_dtype dtype) { return dtypes[dtype].kind; }

/* The dtype of a complex dtype's parts; any other dtype itself. */
static inline tft_dtype dtype_part(tft_dtype dtype) {
    return dtype == TFT_C64 ? TFT_F32 : dtype == TFT_C128 ? TFT_F64 : dtype;
}

/* What a function with no integer result computes in. */
static inline tft_dtype dtype_inexact(tft_dtype dtype) {
    return kind_of(dtype) < KIND_FLOAT ? TFT_F32 : dtype;
}

static inline bool is_half(tft_dtype dtype) { return dtype == TFT_F16 || dtype == TFT_BF16; }

/* What arithmetic on a dtype is done in. */
static inline tft_dtype dtype_working(tft_dtype dtype) { return is_half(dtype) ? TFT_F32 : dtype; }

/* The widest dtype of the same kind and sign; for bool, int64. */
tft_dtype dtype_widest(tft_dtype dtype);

/* For a float or complex dtype, the widest that the device computes in. */
tft_dtype dtype_widest_on(tft_dtype dtype, const device *d);

/* A uniform value is rounded down to a multiple of 1 over this, as rounding to nearest could
 * give 1. */
static inline double uniform_half_grid(tft_dtype dtype) {
    return dtype == TFT_F16 ? 0x1p11 : 0x1p8;
}

tft_status dtype_check(tft_dtype dtype);

/* Refuses a dtype that the device lacks. */
tft_status dtype_check_on(tft_dtype dtype, const device *d);

/* Whether one is uint64 and the other signed: no dtype holds both. */
bool dtypes_clash(tft_dtype a, tft_dtype b);

tft_status dtype_promote(tft_dtype *out, tft_dtype a, tft_dtype b);

/* The dtype that an array computes in beside a scalar of this kind. */
tft_dtype dtype_beside_scalar(tft_dtype dtype, dtype_kind scalar_kind);

/* Refuses a cast that would silently drop imaginary parts. */
tft_status dtype_check_cast(tft_dtype from, tft_dtype to);

/* Refuses to store a result in a target of a lower kind. */
tft_status dtype_check_store(tft_dtype result, tft_dtype target);
