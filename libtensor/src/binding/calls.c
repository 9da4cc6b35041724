/* Entry points for the Python package alone. A foreign call costs more than a small operation, and
 * each argument adds to it, so these return the handle itself, or NULL after a failure. */
#include <string.h>

#include "core/op_table.h"
#include "core/view.h"
#include "runtime/status.h"

#define PRIVATE(declaration)                                                                       \
    EXPORTED declaration;                                                                          \
    declaration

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

PRIVATE(tft_array tft_private_unary(tft_op op, tft_array a)) {
    return tft_private_apply(op, 1, &(tft_operand){.array = a});
}

PRIVATE(tft_array tft_private_binary(tft_op op, tft_array a, tft_array b)) {
    return tft_private_apply(op, 2, (tft_operand[]){{.array = a}, {.array = b}});
}

PRIVATE(tft_array tft_private_array_scalar(tft_op op, tft_array a, const tft_scalar *b)) {
    return tft_private_apply(op, 2, (tft_operand[]){{.array = a}, {.scalar = *b}});
}

PRIVATE(tft_array tft_private_scalar_array(tft_op op, const tft_scalar *a, tft_array b)) {
    return tft_private_apply(op, 2, (tft_operand[]){{.scalar = *a}, {.array = b}});
}

PRIVATE(tft_status tft_private_update(tft_op op, tft_array a, tft_array b)) {
    return tft_apply_into(a, op, 2, (tft_operand[]){{.array = a}, {.array = b}});
}

PRIVATE(tft_status tft_private_update_scalar(tft_op op, tft_array a, const tft_scalar *b)) {
    return tft_apply_into(a, op, 2, (tft_operand[]){{.array = a}, {.scalar = *b}});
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

/* dtype, rank, whether it is read-only, four dims and four strides, in one call. */
PRIVATE(void tft_private_describe(int64_t out[3 + 2 * TFT_MAX_DIMS], tft_array a)) {
    out[0] = a->dtype;
    out[1] = a->shape.ndims;
    out[2] = a->read_only;
    memcpy(out + 3, a->shape.dims, sizeof a->shape.dims);
    memcpy(out + 3 + TFT_MAX_DIMS, a->strides, sizeof a->strides);
}

/* The few functions of the host's runtime that it takes to drop a reference from any thread. A
 * callback written in the host language would not do: it would lose an exception in flight. */
typedef struct {
    int (*is_running)(void);
    int (*lock)(void);
    void (*unlock)(int);
    void (*drop)(void *);
} host_runtime;

static host_runtime host;

PRIVATE(void tft_private_set_host(const host_runtime *runtime)) { host = *runtime; }

/* A tft_release_callback whose context is a host object. */
PRIVATE(void tft_private_drop_object(void *object)) {
    if (!host.is_running()) return;
    int state = host.lock();
    host.drop(object);
    host.unlock(state);
}
