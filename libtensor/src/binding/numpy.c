/* Memory shared with NumPy. Each call hands over ownership whole, so that an interrupt in Python
 * finds it either done or not begun. */
#include "binding/python.h"
#include "fusion/acquire.h"
#include "runtime/status.h"

/* What the capsule in an array's __array_struct__ points to. The capsule keeps the array alive. */
typedef struct {
    int two, ndims;
    char kind;
    int width, flags;
    const intptr_t *dims, *byte_strides;
    void *data;
} array_interface;

enum { WRITEABLE = 0x400 };

static tft_status wrap_array(tft_array *out, void *capsule, tft_dtype dtype) {
    const array_interface *array = python.open_capsule(capsule, NULL);
    tft_dim_t dims[TFT_MAX_RANK], strides[TFT_MAX_RANK];
    bool is_empty = false;
    TRY(rank_check(array->ndims));
    for (int axis = 0; axis < array->ndims; axis++) {
        dims[axis] = array->dims[axis];
        strides[axis] = array->byte_strides[axis] / array->width;
        is_empty |= dims[axis] == 0;
    }
    if (is_empty) return tft_empty(out, array->ndims, dims, dtype, 0); /* at any address */
    TRY(tft_wrap_buffer(out, array->data, array->ndims, dims, strides, dtype,
                        !(array->flags & WRITEABLE), drop_object, capsule));
    python.add_reference(capsule);
    return TFT_OK;
}

/* With the GIL. The elements must be aligned, native and a whole number of elements apart. An
 * `owner` is the Python object through which alone others reach them; it starts with its count. */
PRIVATE(tft_array tft_private_wrap_array(void *capsule, tft_dtype dtype, int is_exclusive,
                                         const void *owner)) {
    tft_array out = NULL;
    if (wrap_array(&out, capsule, dtype) != TFT_OK || !out->storage->borrowed) return out;
    storage *s = out->storage;
    if (is_exclusive || owner) s->bytes = (size_t)view_distinct_bytes(out);
    s->borrowed = !is_exclusive;
    s->adopted = is_exclusive;
    s->owner_references = owner;
    return out;
}

/* tft_lock_data(), with a reference to the storage that it gives. NULL after a failure. */
PRIVATE(storage *tft_private_lock_storage(void **data, tft_array a)) {
    if (tft_lock_data(data, a) != TFT_OK) return NULL;
    storage_retain(a->storage);
    return a->storage;
}

PRIVATE(void tft_private_unlock_storage(storage *s)) {
    if (!s) return;
    end_export(&(view){.storage = s});
    storage_release(s);
}
