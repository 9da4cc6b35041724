/* The arguments of a row in calls.c. Each is the value that it names, except in the calls where it
 * is its turn to be null, negative or huge. Plain values can stand among them. */
#pragma once

#include "trial.h"

#define N (current.rows)
#define M (current.columns)
#define REAL (current.real)

/* Outputs. */
#define OUT out_array(false)
#define OUT_UNSET out_array(true)
#define OUT_VALUE(type) out_bytes(sizeof(type), true)
#define OUT_BUFFER(bytes) out_bytes(bytes, false), capacity(bytes)

/* Arrays, of the values 0, 1 and 2, in the setting's form. Null is valid for an optional one. */
#define ARRAY_OF(dtype, ...) in_array(false, dtype, DIMS(__VA_ARGS__))
#define ARRAY(...) ARRAY_OF(REAL, __VA_ARGS__)
#define OPTIONAL(dtype, ...) in_array(true, dtype, DIMS(__VA_ARGS__))
#define X ARRAY(N, M)

/* A pointer that must not be null. */
#define LIST(type, ...) ((type *)required((type[]){__VA_ARGS__}))

/* A list of dims, strides or shifts, and one of axes. */
#define SIZES(...) size_list(DIMS(__VA_ARGS__))
#define AXES(...) axis_list(COUNT_OF(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__})
#define SHAPE(...) rank(COUNT_OF(((tft_dim_t[]){__VA_ARGS__}))), SIZES(__VA_ARGS__)

tft_array *out_array(bool is_unset);
void *out_bytes(size_t size, bool is_opaque);
tft_array in_array(bool is_optional, tft_dtype dtype, int ndims, const tft_dim_t *dims);
void *required(void *pointer);
tft_dim_t *size_list(int count, const tft_dim_t *sizes);
int *axis_list(int count, const int *axes);

/* The length of a list that cannot be longer than a rank, and of one that can be any length. */
int rank(int count);
int length(int count);

size_t capacity(size_t bytes);
size_t position(size_t bytes);
int axis(int value);
int choice(int value); /* of an enum, a device or a number of threads */
tft_dim_t number(tft_dim_t value);
double real_number(double value);
tft_dtype dtype(tft_dtype value);
tft_scalar scalar(int64_t value);

#define CPU choice(TFT_CPU)
