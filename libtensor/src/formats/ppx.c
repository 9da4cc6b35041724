#include "formats/ppx.h"

#include <string.h>

#include "core/handle.h"
#include "ops/copy.h"
#include "ops/host_memory.h"
#include "runtime/status.h"

enum { DATA_SLOT, SHAPE_SLOT };

/* What is written before the dims. Zeros follow them, so that the elements, after their count,
 * start at a multiple of 8. */
typedef struct {
    uint32_t to_table;
    char identifier[4];
    uint16_t vtable_bytes, table_bytes, data_field, shape_field;
    uint32_t to_vtable, to_data, to_shape;
    uint32_t rank;
} preamble;

static size_t elements_start(const view *a) {
    int64_t end = (int64_t)(sizeof(preamble) + (size_t)(a->shape.ndims + 1) * sizeof(int32_t));
    return (size_t)round_up(end, sizeof(double));
}

static tft_status encoded_size(size_t *out, const view *a) {
    REQUIRE(out);
    REQUIRE(a);
    if (kind_of(a->dtype) == KIND_COMPLEX)
        return FAIL(TFT_ERR_TYPE, "it holds real numbers, not %s", dtype_name(a->dtype));
    for (int axis = 0; axis < a->shape.ndims; axis++)
        if (a->shape.dims[axis] > INT32_MAX)
            return FAIL(TFT_ERR_SHAPE, "shape %s has a dim past int32", SHAPE_TEXT(&a->shape));
    size_t size = elements_start(a) + (size_t)view_size(a) * sizeof(double);
    if (size > FLATBUFFER_MAX_BYTES)
        return FAIL(TFT_ERR_SHAPE, "a buffer must be under 2 GiB, but shape %s takes %zu bytes",
                    SHAPE_TEXT(&a->shape), size);
    *out = size;
    return TFT_OK;
}

static void write_structure(char *out, const view *a) {
    const size_t table = offsetof(preamble, to_vtable), table_end = offsetof(preamble, rank);
    size_t count_at = elements_start(a) - sizeof(uint32_t);
    preamble head = {
        .to_table = (uint32_t)table,
        .identifier = {'P', 'P', 'X', 'F'},
        .vtable_bytes = (uint16_t)(table - offsetof(preamble, vtable_bytes)),
        .table_bytes = (uint16_t)(table_end - table),
        .data_field = (uint16_t)(offsetof(preamble, to_data) - table),
        .shape_field = (uint16_t)(offsetof(preamble, to_shape) - table),
        .to_vtable = (uint32_t)(table - offsetof(preamble, vtable_bytes)),
        .to_data = (uint32_t)(count_at - offsetof(preamble, to_data)),
        .to_shape = (uint32_t)(table_end - offsetof(preamble, to_shape)),
        .rank = (uint32_t)a->shape.ndims,
    };
    int32_t dims[TFT_MAX_RANK + 1] = {0}, count = (int32_t)view_size(a);
    for (int axis = 0; axis < a->shape.ndims; axis++) dims[axis] = (int32_t)a->shape.dims[axis];
    memcpy(out, &head, sizeof head);
    memcpy(out + sizeof head, dims, count_at - sizeof head);
    memcpy(out + count_at, &count, sizeof count);
}

static tft_status encode(char *out, size_t capacity, const view *a) {
    size_t size;
    REQUIRE(out);
    TRY(encoded_size(&size, a));
    if (capacity < size)
        return FAIL(TFT_ERR_ARGUMENT, "needs %zu bytes, but there is room for %zu", size, capacity);
    TRY(copy_to_host(out + elements_start(a), a, TFT_F64));
    write_structure(out, a);
    return TFT_OK;
}

tft_status ppx_locate(ppx_table *out, flatbuffer buffer, size_t position) {
    TRY(flatbuffer_vector(&out->data, buffer, position, DATA_SLOT, sizeof(double)));
    return flatbuffer_vector(&out->shape, buffer, position, SHAPE_SLOT, sizeof(int32_t));
}

static tft_status read_shape(shape *s, flatbuffer buffer, const ppx_table *table) {
    tft_dim_t count = (tft_dim_t)table->data.length;
    if (table->shape.length == 0) return shape_read(s, count == 1 ? 0 : 1, &count);
    TRY(rank_check((int)table->shape.length));
    int32_t dims[TFT_MAX_RANK];
    memcpy(dims, buffer.bytes + table->shape.start, table->shape.length * sizeof(int32_t));
    s->ndims = (int)table->shape.length;
    for (int axis = 0; axis < s->ndims; axis++) s->dims[axis] = dims[axis];
    if (shape_check(s) != TFT_OK) return restate_failure(TFT_ERR_FORMAT);
    if (shape_size(s) == count) return TFT_OK;
    return FAIL(TFT_ERR_FORMAT, "shape %s does not hold the data's %zu elements", SHAPE_TEXT(s),
                table->data.length);
}

static tft_status decode_table(tft_array *out, flatbuffer buffer, size_t position,
                               tft_dtype dtype) {
    ppx_table table;
    shape s;
    REQUIRE(out);
    TRY(dtype_check(dtype));
    TRY(ppx_locate(&table, buffer, position));
    TRY(read_shape(&s, buffer, &table));
    const char *elements = buffer.bytes + table.data.start;
    if (dtype == TFT_F64) return copy_from_host(out, elements, &s, dtype);
    tft_array wide;
    view cast;
    TRY(copy_from_host(&wide, elements, &s, TFT_F64));
    tft_status status = copy_now(&cast, wide, dtype, ROW_MAJOR);
    tft_release(wide);
    return status == TFT_OK ? handle_publish(out, &cast) : status;
}

static tft_status decode_root(tft_array *out, flatbuffer buffer, size_t offset, tft_dtype dtype) {
    size_t position;
    TRY(flatbuffer_root(&position, buffer, offset));
    return decode_table(out, buffer, position, dtype);
}

tft_status tft_get_ppx_size(size_t *out, tft_array a) { return named("ppx", encoded_size(out, a)); }

tft_status tft_to_ppx(void *out, size_t capacity, tft_array a) {
    return named("ppx", encode(out, capacity, a));
}

tft_status tft_from_ppx(tft_array *out, const void *buffer, size_t size, size_t offset,
                        tft_dtype dtype) {
    return named("ppx", decode_root(out, (flatbuffer){buffer, size}, offset, dtype));
}

tft_status tft_from_ppx_table(tft_array *out, const void *buffer, size_t size, size_t position,
                              tft_dtype dtype) {
    return named("ppx", decode_table(out, (flatbuffer){buffer, size}, position, dtype));
}
