/* Entry points for the Python package alone. A foreign call costs more than a small operation, and
 * each argument adds to it, so these return the handle itself, or NULL after a failure. */
#include <string.h>

#include "core/op_table.h"
#include "core/view.h"
#include "runtime/status.h"

PRIVATE(int tft_private_last_status(void)) { return (int)last_failure(); }

/* The tft_op of that name, or -1. */
PRIVATE(int tft_private_find_op(const char *name)) {
    for (int op = 0; op < OP_COUNT; op++)
        if (strcmp(op_infos[op].name, name) == 0) return op;
    return -1;
}

PRIVATE(tft_array tft_private_apply(tft_op op, int count, const tft_operand *operands)) {
    tft_array out = NULL;
    tft_apply(&out, op, count, operands);
    return out;
}

/* tft_private_abs(a), tft_private_add(a, b) and so on, which spare the argument that names them. */
/* clang-format off */
#define DEFINE_UNARY(op, name) \
    PRIVATE(tft_array tft_private_##name(tft_array a)) { \
        return tft_private_apply(op, 1, &(tft_operand){.array = a}); }
#define DEFINE_BINARY(op, name) \
    PRIVATE(tft_array tft_private_##name(tft_array a, tft_array b)) { \
        return tft_private_apply(op, 2, (tft_operand[]){{.array = a}, {.array = b}}); }
/* clang-format on */
#define DEFINE_TERNARY(op, name)
#define DEFINE_SCALED2(op, name)
#define DEFINE_SCALED3(op, name)
#define DEFINE(NAME, name, form, ...) DEFINE_##form(TFT_OP_##NAME, name)

OP_TABLE(DEFINE)

typedef struct {
    tft_op op;
    int32_t scalar_first;
    tft_scalar scalar;
} scalar_request;

PRIVATE(tft_array tft_private_with_scalar(tft_array a, const scalar_request *request)) {
    tft_operand operands[] = {{NULL, request->scalar}, {NULL, request->scalar}};
    operands[request->scalar_first].array = a;
    return tft_private_apply(request->op, 2, operands);
}

PRIVATE(tft_status tft_private_update(tft_op op, tft_array a, tft_array b)) {
    return tft_apply_into(a, op, 2, (tft_operand[]){{.array = a}, {.array = b}});
}

PRIVATE(tft_status tft_private_update_scalar(tft_array a, const scalar_request *request)) {
    return tft_apply_into(a, request->op, 2,
                          (tft_operand[]){{.array = a}, {NULL, request->scalar}});
}

typedef struct {
    tft_status (*function)(tft_array *, tft_array, int, const int *, bool);
    int keepdims, naxes, axes[];
} reduction_request;

PRIVATE(tft_array tft_private_reduce(tft_array a, const reduction_request *request)) {
    tft_array out = NULL;
    request->function(&out, a, request->naxes, request->axes, request->keepdims);
    return out;
}

PRIVATE(tft_array tft_private_reshape(tft_array a, int ndims, const tft_dim_t *dims)) {
    tft_array out = NULL;
    tft_reshape(&out, a, ndims, dims);
    return out;
}

PRIVATE(tft_array tft_private_matmul(tft_array a, tft_array b)) {
    tft_array out = NULL;
    tft_matmul(&out, a, b);
    return out;
}

PRIVATE(tft_array tft_private_index(tft_array a, int count, const tft_indexer *indexers)) {
    tft_array out = NULL;
    tft_index(&out, a, count, indexers);
    return out;
}

/* dtype, rank, whether it is read-only, the device, eight dims and eight strides, in one call. It
 * leaves the slots past the rank as they are. */
PRIVATE(void tft_private_describe(int64_t out[4 + 2 * TFT_MAX_RANK], tft_array a)) {
    out[0] = a->dtype;
    out[1] = a->shape.ndims;
    out[2] = a->read_only;
    out[3] = device_id(view_device(a));
    for (int axis = 0; axis < a->shape.ndims; axis++) {
        out[4 + axis] = a->shape.dims[axis];
        out[4 + TFT_MAX_RANK + axis] = a->strides[axis];
    }
}
