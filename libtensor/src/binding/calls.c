/* Entry points for the Python package alone. A foreign call costs more than a small operation, and
 * each argument adds to it, so these return the handle itself, or NULL after a failure. */
#include <string.h>

#include "binding/python.h"
#include "core/op_table.h"
#include "core/view.h"
#include "ops/recipe.h"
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

/* With the GIL, as are all that call it. */
static tft_array apply_to_few(tft_op op, int count, const tft_operand *operands) {
    tft_array out = NULL;
    void *thread = pause_unless_brief(operands[0].array, operands[count - 1].array);
    tft_apply(&out, op, count, operands);
    resume_if_paused(thread);
    return out;
}

/* tft_private_abs(a), tft_private_add(a, b) and so on, which spare the argument that names them. */
/* clang-format off */
#define DEFINE_UNARY(op, name) \
    PRIVATE(tft_array tft_private_##name(tft_array a)) { \
        return apply_to_few(op, 1, &(tft_operand){.array = a}); }
#define DEFINE_BINARY(op, name) \
    PRIVATE(tft_array tft_private_##name(tft_array a, tft_array b)) { \
        return apply_to_few(op, 2, (tft_operand[]){{.array = a}, {.array = b}}); }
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
    return apply_to_few(request->op, 2, operands);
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

/* With the GIL. */
PRIVATE(tft_array tft_private_reduce(tft_array a, const reduction_request *request)) {
    tft_array out = NULL;
    void *thread = pause_unless_brief(a, NULL);
    request->function(&out, a, request->naxes, request->axes, request->keepdims);
    resume_if_paused(thread);
    return out;
}

/* With the GIL. */
static tft_array multiply(tft_status function(tft_array *, tft_array, tft_array), tft_array a,
                          tft_array b) {
    tft_array out = NULL;
    void *thread = pause_unless_brief(a, b);
    function(&out, a, b);
    resume_if_paused(thread);
    return out;
}

PRIVATE(tft_array tft_private_matmul(tft_array a, tft_array b)) {
    return multiply(tft_matmul, a, b);
}
PRIVATE(tft_array tft_private_dot(tft_array a, tft_array b)) { return multiply(tft_dot, a, b); }

/* tft_private_<name> is tft_<name>, with its first parameter as its result. */
#define RETURNING(name, parameters, ...)                                                           \
    PRIVATE(tft_array tft_private_##name parameters) {                                             \
        tft_array out = NULL;                                                                      \
        tft_##name(&out, __VA_ARGS__);                                                             \
        return out;                                                                                \
    }

/* clang-format off */
RETURNING(cast, (tft_array a, tft_dtype dtype), a, dtype)
RETURNING(cholesky, (tft_array a, bool upper), a, upper)
RETURNING(clone, (tft_array a, tft_memory_format format), a, format)
RETURNING(concat, (int count, const tft_array *arrays, int axis), count, arrays, axis)
RETURNING(det, (tft_array a), a)
RETURNING(empty, (int ndims, const tft_dim_t *dims, tft_dtype dtype, tft_device place),
          ndims, dims, dtype, place)
RETURNING(expand, (tft_array a, int ndims, const tft_dim_t *dims), a, ndims, dims)
RETURNING(flatten, (tft_array a, int first, int last), a, first, last)
RETURNING(flip, (tft_array a, int naxes, const int *axes), a, naxes, axes)
RETURNING(gather, (tft_array a, int count, const tft_indexer *indexers, const tft_array *arrays),
          a, count, indexers, arrays)
RETURNING(index, (tft_array a, int count, const tft_indexer *indexers), a, count, indexers)
RETURNING(inv, (tft_array a), a)
RETURNING(ones, (int ndims, const tft_dim_t *dims, tft_dtype dtype, tft_device place),
          ndims, dims, dtype, place)
RETURNING(permute, (tft_array a, int naxes, const int *axes), a, naxes, axes)
RETURNING(quantized_linear, (tft_array a, tft_array blocks, tft_block_format format),
          a, blocks, format)
RETURNING(reshape, (tft_array a, int ndims, const tft_dim_t *dims), a, ndims, dims)
RETURNING(solve, (tft_array a, tft_array b), a, b)
RETURNING(squeeze, (tft_array a, int naxes, const int *axes), a, naxes, axes)
RETURNING(stack, (int count, const tft_array *arrays, int axis), count, arrays, axis)
RETURNING(swap_axes, (tft_array a, int first, int second), a, first, second)
RETURNING(transpose, (tft_array a), a)
RETURNING(unsqueeze, (tft_array a, int axis), a, axis)
RETURNING(zeros, (int ndims, const tft_dim_t *dims, tft_dtype dtype, tft_device place),
          ndims, dims, dtype, place)
/* clang-format on */

/* A reshape that is sure to give a view, or else NULL. The request is the rank and the dims. */
PRIVATE(tft_array tft_private_reshape_dense(tft_array a, const tft_dim_t *request)) {
    return view_is_dense(a, ROW_MAJOR) ? tft_private_reshape(a, (int)request[0], request + 1)
                                       : NULL;
}

/* An array of rank 0 on the CPU. */
PRIVATE(tft_array tft_private_scalar(const tft_scalar *value, tft_dtype dtype)) {
    tft_array out = NULL;
    tft_full(&out, 0, NULL, *value, dtype, 0);
    return out;
}

/* a[indices], or NULL if they have rank 0 and so may give a view. */
PRIVATE(tft_array tft_private_gather_first(tft_array a, tft_array indices)) {
    return indices->shape.ndims ? tft_private_gather(a, 1, &(tft_indexer){0}, &indices) : NULL;
}

/* input @ weight.T + bias along the last axis, for shapes that fit. bias may be NULL. */
PRIVATE(tft_array tft_private_linear(tft_array input, tft_array weight, tft_array bias)) {
    shape s = input->shape, leading = s;
    leading.ndims--;
    recipe r = {0};
    tft_array columns = STEP(&r, tft_transpose, weight), x = input, out = NULL;
    if (s.ndims != 2)
        x = STEP(&r, tft_reshape, x, 2, (tft_dim_t[]){shape_size(&leading), s.dims[s.ndims - 1]});
    x = bias ? STEP(&r, tft_addmm, bias, x, columns, tft_int(1), tft_int(1))
             : STEP(&r, tft_matmul, x, columns);
    s.dims[s.ndims - 1] = weight->shape.dims[0];
    if (s.ndims != 2) x = STEP(&r, tft_reshape, x, s.ndims, s.dims);
    recipe_end(&out, &r, x);
    return out;
}
