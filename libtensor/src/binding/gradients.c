/* What the Python package needs of storage to record gradients. As in calls.c, a function that
 * makes an array returns the handle itself, or NULL after a failure. */
#include "core/handle.h"
#include "core/recorder.h"
#include "fusion/acquire.h"
#include "fusion/pending.h"
#include "ops/copy.h"
#include "runtime/status.h"

/* A weight that a loop saves at every step must not be copied for each of them when it is written.
 * Only the newest readers are looked at, since a storage can have very many. */
static bool find_snapshot(view *out, const view *a) {
    enum { NEWEST_READERS = 16 };
    bool found = false;
    fusion_lock();
    const list_entry *r = is_exposed(a->storage) ? NULL : a->storage->readers;
    for (int i = 0; r && i < NEWEST_READERS && !found; i++, r = r->next) {
        const pending *p = r->owner;
        found = p->is_snapshot && p->result.storage->birth == birth_now() &&
                view_equal(&p->program.inputs[0], a) && storage_try_retain(p->result.storage);
        if (found) *out = p->result;
    }
    fusion_unlock();
    return found;
}

/* It leaves `copy` without storage if a is exposed. */
static tft_status promise_snapshot(view *copy, const view *a) {
    program p;
    program_begin(&p, &a->shape);
    program_load(&p, a);
    TRY(pending_create(copy, &p));
    fusion_lock();
    pending *promise = copy->storage ? copy->storage->pending : NULL;
    if (promise) promise->is_snapshot = true;
    fusion_unlock();
    return TFT_OK;
}

/* A snapshot is a copy that stays pending, so it is made only if a write or an export is about to
 * disturb the original. It is made at once if outside code can write to the original already, or if
 * it takes less room than the promise of it would. */
static tft_status take_snapshot(tft_array *out, const view *a) {
    view copy;
    TRY(acquire(a, READ));
    view_dense(&copy, &a->shape, a->dtype, view_order(a));
    if (view_bytes(a) > sizeof(pending) && !find_snapshot(&copy, a))
        TRY(promise_snapshot(&copy, a));
    if (!copy.storage) TRY(copy_now(&copy, a, a->dtype, view_order(a)));
    return handle_publish(out, &copy);
}

PRIVATE(tft_array tft_private_snapshot(tft_array a)) {
    tft_array out = NULL;
    named("saving a tensor for its gradient", take_snapshot(&out, a));
    return out;
}

/* A read-only view of a snapshot's values: the original, if nothing has disturbed that. */
PRIVATE(tft_array tft_private_recall(tft_array snapshot)) {
    tft_array out = NULL;
    fusion_lock();
    const pending *promise = snapshot->storage->pending;
    view v = promise ? promise->program.inputs[0] : *snapshot;
    storage_retain(v.storage);
    fusion_unlock();
    v.read_only = true;
    handle_publish(&out, &v);
    return out;
}

/* Another view of the same storage, which the caller keeps within bounds. The window is the offset
 * in elements from the array's own, the rank, that many dims and that many strides. */
PRIVATE(tft_array tft_private_restride(tft_array a, const int64_t *window)) {
    tft_array out = NULL;
    view v = *a;
    v.offset += window[0] * dtype_width(v.dtype);
    v.shape = RANK_ZERO;
    v.shape.ndims = (int)window[1];
    for (int axis = 0; axis < v.shape.ndims; axis++) {
        v.shape.dims[axis] = window[2 + axis];
        v.strides[axis] = window[2 + v.shape.ndims + axis];
    }
    handle_share(&out, &v);
    return out;
}

static tft_status as_complex(tft_array *out, const view *parts) {
    view v = *parts;
    v.dtype = parts->dtype == TFT_F64 ? TFT_C128 : TFT_C64;
    if (view_device(&v) && v.offset % dtype_width(v.dtype) != 0)
        return FAIL(TFT_ERR_SHAPE, "on a GPU, the pairs must start at an even element");
    for (int axis = 0; axis < v.shape.ndims; axis++) {
        if (v.strides[axis] % 2 != 0 && v.shape.dims[axis] > 1 && view_size(&v) > 0)
            return FAIL(TFT_ERR_SHAPE, "axis %d has an odd stride", axis);
        v.strides[axis] /= 2;
    }
    return handle_share(out, &v);
}

/* The complex numbers whose real parts these are. The caller knows that the others follow them. */
PRIVATE(tft_array tft_private_as_complex(tft_array parts)) {
    tft_array out = NULL;
    named("view_as_complex", as_complex(&out, parts));
    return out;
}

PRIVATE(tft_array tft_private_read_only(tft_array a)) {
    tft_array out = NULL;
    view v = *a;
    v.read_only = true;
    handle_share(&out, &v);
    return out;
}

/* It serves only to tell whether two arrays have the same one. */
PRIVATE(const void *tft_private_storage(tft_array a)) { return a->storage; }

PRIVATE(bool tft_private_same_storage(tft_array a, tft_array b)) {
    return a && a->storage == b->storage;
}

/* Of the element at index 0 in the storage, in elements. */
PRIVATE(int64_t tft_private_offset(tft_array a)) { return a->offset / dtype_width(a->dtype); }
