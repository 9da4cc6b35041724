/* Facts about an array as Python objects, which is quicker than ctypes' way through a buffer. */
#include "binding/python.h"
#include "core/view.h"
#include "runtime/status.h"

/* With the GIL. The bytes of some int64s: the dtype, whether it is read-only, the device,
 * whether it is dense and row-major, and then the dims and the strides. */
PRIVATE(void *tft_private_describe(tft_array a)) {
    int ndims = a->shape.ndims;
    int64_t words[4 + 2 * TFT_MAX_RANK] = {a->dtype, a->read_only, device_id(view_device(a)),
                                           view_is_dense(a, ROW_MAJOR)};
    for (int axis = 0; axis < ndims; axis++) {
        words[4 + axis] = a->shape.dims[axis];
        words[4 + ndims + axis] = a->strides[axis];
    }
    return python.new_bytes((const char *)words, (4 + 2 * ndims) * (intptr_t)sizeof *words);
}

PRIVATE(tft_dtype tft_private_dtype(tft_array a)) { return a->dtype; }

static void *new_number(const tft_scalar *number) {
    switch (number->kind) {
    case TFT_SCALAR_BOOL: return python.new_bool(number->as.b);
    case TFT_SCALAR_INT: return python.new_value("L", (long long)number->as.i);
    case TFT_SCALAR_UINT: return python.new_value("K", (unsigned long long)number->as.u);
    case TFT_SCALAR_FLOAT: return python.new_value("d", number->as.f);
    default: return python.new_value("D", &number->as);
    }
}

static void *item_or_none(tft_array a, bool is_allowed) {
    tft_scalar number;
    void *thread = pause_unless_brief(a, NULL);
    bool found = is_allowed && tft_get_item(&number, a) == TFT_OK;
    resume_if_paused(thread);
    return found ? new_number(&number) : python.new_value("");
}

/* With the GIL. They give None after a failure, and the second also for
 * a rank above 0. */
PRIVATE(void *tft_private_item(tft_array a)) { return item_or_none(a, true); }
PRIVATE(void *tft_private_scalar_item(tft_array a)) { return item_or_none(a, a->shape.ndims == 0); }
