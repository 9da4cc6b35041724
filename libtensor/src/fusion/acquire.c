#include "fusion/acquire.h"

#include "core/overlap.h"
#include "core/recorder.h"
#include "fusion/pending.h"
#include "runtime/status.h"

static tft_status check_writable(const view *v) {
    if (v->read_only)
        return FAIL(TFT_ERR_ARGUMENT, "the target of shape %s is read-only", SHAPE_TEXT(&v->shape));
    if (view_overlaps_itself(v))
        return FAIL(
            TFT_ERR_ARGUMENT,
            "the target of shape %s overlaps itself, as an expanded view does; clone it first",
            SHAPE_TEXT(&v->shape));
    return TFT_OK;
}

tft_status acquire(const view *v, access intent) {
    storage *s = v->storage;
    if (intent == WRITE) TRY(check_writable(v));
    if (s->pending) TRY(pending_compute(s));
    recorder *r = intent == INSPECT ? active_recorder() : NULL;
    if (r) r->on_inspect(r, v);
    if (intent >= WRITE) storage_advance_version(s);
    if (intent == WRITE) {
        if (s->watchers > 0 || is_exposed(s)) TRY(pending_flush_readers(s));
    } else if (intent == EXPORT) {
        give_up_recording("it hands a tensor's memory to other code");
        s->exports++; /* first, so that no new reader is listed behind the flush */
        tft_status status = pending_flush_readers(s);
        if (status != TFT_OK) s->exports--;
        return status;
    }
    return TFT_OK;
}

tft_status end_export(const view *v) {
    int64_t count = v->storage->exports;
    while (count > 0)
        if (atomic_compare_exchange_weak(&v->storage->exports, &count, count - 1)) return TFT_OK;
    return FAIL(TFT_ERR_ARGUMENT, "the array's data is not locked");
}
