/* The self-describing byte form of an array. Words are little-endian, as is every supported host.
 */
#include <inttypes.h>
#include <string.h>

#include "ops/host_memory.h"
#include "runtime/status.h"

enum { WORD = 8, HEADER_BYTES = 2 * WORD, AXIS_BYTES = 2 * WORD };

/* By stored code, from 1. */
static const tft_dtype coded_dtypes[] = {TFT_F32,  TFT_F64, TFT_U8,   TFT_U16, TFT_U32,
                                         TFT_U64,  TFT_I8,  TFT_I16,  TFT_I32, TFT_I64,
                                         TFT_BOOL, TFT_C64, TFT_C128, TFT_F16, TFT_BF16};

static uint64_t read_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, WORD);
    return word;
}

static void write_word(char *at, int64_t word) { memcpy(at, &word, WORD); }

static size_t encoded_size(const view *a) {
    return HEADER_BYTES + view_bytes(a) + (size_t)a->shape.ndims * AXIS_BYTES;
}

static tft_status to_bytes(char *out, size_t capacity, const view *a) {
    REQUIRE(out);
    REQUIRE(a);
    if (capacity < encoded_size(a))
        return FAIL(TFT_ERR_ARGUMENT, "needs %zu bytes, but there is room for %zu", encoded_size(a),
                    capacity);
    TRY(copy_to_host(out + HEADER_BYTES, a, a->dtype));
    int code = 1;
    while (coded_dtypes[code - 1] != a->dtype) code++;
    write_word(out, view_size(a));
    write_word(out + WORD, code);
    int64_t stride = 1;
    for (int axis = a->shape.ndims - 1; axis >= 0; stride *= a->shape.dims[axis--]) {
        char *record = out + HEADER_BYTES + view_bytes(a) + axis * AXIS_BYTES;
        write_word(record, a->shape.dims[axis]);
        write_word(record + WORD, stride);
    }
    return TFT_OK;
}

static tft_status read_shape(shape *s, const char *records, size_t bytes, uint64_t count) {
    if (bytes % AXIS_BYTES != 0)
        return FAIL(TFT_ERR_FORMAT,
                    "the %zu bytes after the elements are not whole pairs of dim and stride",
                    bytes);
    if (bytes / AXIS_BYTES > TFT_MAX_RANK)
        return FAIL(TFT_ERR_FORMAT, "rank %zu is above the limit of %d", bytes / AXIS_BYTES,
                    TFT_MAX_RANK);
    s->ndims = (int)(bytes / AXIS_BYTES);
    for (int axis = 0; axis < s->ndims; axis++)
        s->dims[axis] = (tft_dim_t)read_word(records + axis * AXIS_BYTES);
    if (shape_check(s) != TFT_OK || (uint64_t)shape_size(s) != count)
        return FAIL(TFT_ERR_FORMAT, "shape %s does not hold %" PRIu64 " elements", SHAPE_TEXT(s),
                    count);
    /* Writers differ on whether an empty axis counts as 0 or as 1 in the strides before it. */
    uint64_t plain = 1, padded = 1;
    for (int axis = s->ndims - 1; axis >= 0; axis--) {
        uint64_t stride = read_word(records + axis * AXIS_BYTES + WORD);
        if (stride != plain && stride != padded)
            return FAIL(TFT_ERR_FORMAT,
                        "axis %d of shape %s has stride %" PRIu64 ", not the row-major %" PRIu64,
                        axis, SHAPE_TEXT(s), stride, plain);
        plain *= (uint64_t)s->dims[axis];
        padded *= (uint64_t)max64(s->dims[axis], 1);
    }
    return TFT_OK;
}

static tft_status from_bytes(tft_array *out, const char *bytes, size_t size) {
    if (size < HEADER_BYTES)
        return FAIL(TFT_ERR_FORMAT, "%zu bytes are fewer than the header's %d", size, HEADER_BYTES);
    REQUIRE(bytes);
    uint64_t count = read_word(bytes), code = read_word(bytes + WORD);
    if (code < 1 || code > COUNT_OF(coded_dtypes))
        return FAIL(TFT_ERR_FORMAT, "%" PRIu64 " is not a dtype code", code);
    tft_dtype dtype = coded_dtypes[code - 1];
    size_t width = (size_t)dtype_width(dtype), body = size - HEADER_BYTES;
    if (count > body / width)
        return FAIL(TFT_ERR_FORMAT, "%zu bytes are too few for %" PRIu64 " elements of %s", body,
                    count, dtype_name(dtype));
    shape s;
    TRY(read_shape(&s, bytes + HEADER_BYTES + count * width, body - count * width, count));
    return copy_from_host(out, bytes + HEADER_BYTES, &s, dtype);
}

tft_status tft_get_encoded_size(size_t *out, tft_array a) {
    if (!out || !a)
        return FAIL(TFT_ERR_ARGUMENT, "get_encoded_size: %s is null", out ? "a" : "out");
    *out = encoded_size(a);
    return TFT_OK;
}

tft_status tft_to_bytes(void *out, size_t capacity, tft_array a) {
    return named("tobytes", to_bytes(out, capacity, a));
}

tft_status tft_from_bytes(tft_array *out, const void *bytes, size_t size) {
    return named("frombytes", from_bytes(out, bytes, size));
}
