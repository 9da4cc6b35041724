#include "arguments.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "injection.h"

/* A list has room for a count that is one too many, so that reading that far is no overrun. */
enum { DTYPE_COUNT = TFT_BF16 + 1, LIST_ROOM = TFT_MAX_RANK + 1 };

/* Returns the value, or one of the others, of which the first `invalid` must be refused. */
#define RETURN_ONE_OF(type, value, invalid, ...)                                                   \
    const type others[] = {__VA_ARGS__};                                                           \
    int chosen = trial_choose(__func__, invalid, COUNT_OF(others));                                \
    return chosen == AS_WRITTEN ? (value) : others[chosen]

#define BIG(bits) ((tft_dim_t)1 << (bits))

int rank(int count) { RETURN_ONE_OF(int, count, 4, -2, INT_MIN, 1000, INT_MAX, -1, 0, 5, 9); }
int length(int count) { RETURN_ONE_OF(int, count, 2, -1, INT_MIN, 0); }
size_t capacity(size_t bytes) { RETURN_ONE_OF(size_t, bytes, 2, 0, bytes - 1); }
size_t position(size_t bytes) { RETURN_ONE_OF(size_t, bytes, 3, SIZE_MAX, SIZE_MAX - 3, BIG(32)); }
int axis(int value) { RETURN_ONE_OF(int, value, 4, INT_MIN, INT_MAX, -6, 5, -1, 0, 1); }
int choice(int value) { RETURN_ONE_OF(int, value, 3, -1, INT_MIN, INT_MAX); }
double real_number(double value) { RETURN_ONE_OF(double, value, 0, -1, NAN, INFINITY, 1e300); }

tft_dim_t number(tft_dim_t value) {
    RETURN_ONE_OF(tft_dim_t, value, 0, 0, -1, INT64_MIN, INT64_MIN + 1, INT64_MAX, BIG(32));
}

tft_scalar scalar(int64_t value) {
    RETURN_ONE_OF(tft_scalar, tft_int(value), 2, {(tft_scalar_kind)-1}, {(tft_scalar_kind)5},
                  tft_int(0), tft_int(-1), tft_int(INT64_MIN), tft_int(INT64_MAX),
                  tft_uint(UINT64_MAX), tft_float(NAN), tft_float(-INFINITY), tft_float(1e300),
                  tft_float(1e-300), tft_complex(1, NAN), tft_bool(true));
}

tft_dtype dtype(tft_dtype value) {
    static const int invalid[] = {-1, INT_MIN, DTYPE_COUNT, INT_MAX};
    const int count = COUNT_OF(invalid), chosen = trial_choose("dtype", count, count + DTYPE_COUNT);
    if (chosen == AS_WRITTEN) return value;
    return (tft_dtype)(chosen < count ? invalid[chosen] : chosen - count);
}

static bool is_null(const char *kind) { return trial_choose(kind, 1, 1) == 0; }

void *required(void *pointer) { return is_null("pointer") ? NULL : pointer; }
tft_array *out_array(bool is_unset) { return is_null("out") ? NULL : trial_array_output(is_unset); }

void *out_bytes(size_t size, bool is_opaque) {
    return is_null("out") ? NULL : trial_bytes_output(size, is_opaque);
}

tft_dim_t *size_list(int count, const tft_dim_t *sizes) {
    static const tft_dim_t extremes[] = {0, -1, -2, INT64_MIN, INT64_MAX, BIG(32), BIG(53)};
    /* Each in the first place, in the last, and in all. */
    int chosen = trial_choose("sizes", 0, 3 * COUNT_OF(extremes)), where = chosen % 3;
    if (is_null("sizes")) return NULL;
    tft_dim_t *list = trial_memory(LIST_ROOM * sizeof *list);
    for (int i = 0; i < LIST_ROOM; i++) {
        bool is_hit = where == 0 ? i == 0 : where == 1 ? i == count - 1 : where == 2;
        list[i] = is_hit ? extremes[chosen / 3] : i < count ? sizes[i] : 1;
    }
    return list;
}

int *axis_list(int count, const int *axes) {
    int first = axis(axes[0]);
    if (is_null("axes")) return NULL;
    int *list = trial_memory(LIST_ROOM * sizeof *list);
    for (int i = 0; i < LIST_ROOM; i++) list[i] = i == 0 ? first : i < count ? axes[i] : i;
    return list;
}

static tft_array dense_array(tft_dtype element, int ndims, const tft_dim_t *dims, int64_t fill) {
    size_t size = 1;
    for (int i = 0; i < ndims; i++) size *= (size_t)dims[i];
    int64_t *values = malloc(size * sizeof *values + 1);
    for (size_t i = 0; i < size; i++) values[i] = fill ? fill : (int64_t)((i + i / 7) % 3);
    tft_array wide, made;
    MUST(tft_create_array(&wide, values, ndims, dims, TFT_I64));
    MUST(tft_cast(&made, wide, element));
    MUST(tft_eval(made));
    tft_release(wide);
    free(values);
    return made;
}

/* Takes the dense array over. */
static tft_array in_current_form(tft_array dense, tft_dtype element, uint64_t digest) {
    tft_array formed = dense, flipped, stored, awaiting;
    void *data;
    switch (current.form) {
    case DENSE: break;
    case DEFERRED:
        MUST(tft_cast(&formed, dense, element));
        tft_release(dense);
        break;
    case TRANSPOSED_AND_AWAITED:
        MUST(tft_transpose(&flipped, dense));
        MUST(tft_clone(&stored, flipped, TFT_CONTIGUOUS_FORMAT));
        MUST(tft_eval(stored));
        MUST(tft_transpose(&formed, stored));
        MUST(tft_cast(&awaiting, formed, element));
        trial_add_input(awaiting, digest);
        tft_release(stored);
        tft_release(flipped);
        tft_release(dense);
        break;
    case LOCKED: MUST(tft_lock_data(&data, dense)); break;
    }
    return formed;
}

tft_array in_array(bool is_optional, tft_dtype element, int ndims, const tft_dim_t *dims) {
    static const struct {
        int ndims;
        tft_dim_t dims[TFT_MAX_DIMS];
    } shapes[] = {{0},         {1, {0}},          {1, {1}},          {4, {2, 1, 2, 3}},
                  {2, {0, 0}}, {2, {0, BIG(53)}}, {2, {BIG(53), 0}}, {3, {BIG(27), BIG(27), 0}}};
    static const int64_t fills[] = {-1, INT64_MIN, INT64_MAX, BIG(62)};
    enum { SHAPES = 1, FILLS = SHAPES + COUNT_OF(shapes), DTYPES = FILLS + COUNT_OF(fills) };
    int chosen = trial_choose_array(is_optional, DTYPES + DTYPE_COUNT);
    if (chosen == 0) return NULL;
    int64_t fill = 0;
    if (chosen >= DTYPES) {
        element = (tft_dtype)(chosen - DTYPES);
    } else if (chosen >= FILLS) {
        fill = fills[chosen - FILLS];
    } else if (chosen >= SHAPES) {
        ndims = shapes[chosen - SHAPES].ndims;
        dims = shapes[chosen - SHAPES].dims;
    }
    suspend_failures();
    tft_array dense = dense_array(element, ndims, dims, fill);
    uint64_t digest = digest_of(dense);
    tft_array formed = in_current_form(dense, element, digest);
    trial_add_input(formed, digest);
    resume_failures();
    return formed;
}
