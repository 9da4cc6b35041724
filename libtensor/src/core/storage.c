#include "core/storage.h"

#include <stdlib.h>

#include "device/buffers.h"
#include "device/pinned.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

/* Up to here the elements follow the record, so that a small result costs one allocation. */
enum { INLINE_BYTES = 768 };

static _Atomic int64_t live_bytes; /* relaxed: a statistic orders nothing */

static tft_status new_record(storage **out, size_t extra_bytes) {
    TRY(record_allocate((void **)out, sizeof(storage) + extra_bytes));
    **out = (storage){.references = 1};
    return TFT_OK;
}

static void set_data(storage *s, char *data) {
    s->data = data;
    atomic_fetch_add_explicit(&live_bytes, (int64_t)s->bytes, memory_order_relaxed);
}

tft_status storage_promise(storage **out, size_t bytes, device *d) {
    TRY(new_record(out, 0));
    (*out)->bytes = bytes;
    (*out)->device = d;
    return TFT_OK;
}

tft_status storage_provide(storage *s) {
    if (s->data) return TFT_OK;
    if (s->device) {
        TRY(device_allocate((device_buffer **)&s->buffer, s->device, s->bytes));
        s->data = ((device_buffer *)s->buffer)->memory;
        return TFT_OK;
    }
    TRY(buffer_allocate(&s->buffer, s->bytes, &s->zeroed));
    set_data(s, s->buffer);
    return TFT_OK;
}

tft_status storage_allocate(storage **out, size_t bytes, device *d) {
    storage *s;
    if (bytes <= INLINE_BYTES && !d) {
        TRY(new_record(&s, bytes + CACHE_LINE));
        s->bytes = bytes;
        set_data(s, (char *)(s + 1) + -(uintptr_t)(s + 1) % CACHE_LINE);
    } else {
        TRY(storage_promise(&s, bytes, d));
    }
    tft_status status = storage_provide(s);
    if (status == TFT_OK)
        *out = s;
    else
        free(s);
    return status;
}

tft_status storage_allocate_pinned(storage **out, size_t bytes) {
    storage *s;
    pinned_buffer *buffer;
    TRY(storage_promise(&s, bytes, NULL));
    tft_status status = pinned_allocate(&buffer, bytes);
    if (status != TFT_OK) {
        free(s);
        return status;
    }
    set_data(s, buffer->memory);
    s->pinned = true;
    s->release = pinned_free;
    s->context = buffer;
    *out = s;
    return TFT_OK;
}

bool storage_try_retain(storage *s) {
    int64_t count = atomic_load(&s->references);
    while (count > 0)
        if (atomic_compare_exchange_weak(&s->references, &count, count + 1)) return true;
    return false;
}

tft_status storage_borrow(storage **out, void *data) {
    TRY(new_record(out, 0));
    (*out)->data = data;
    (*out)->borrowed = true;
    return TFT_OK;
}

void storage_release(storage *s) {
    /* Acquire and release: every holder's use comes before the last holder's free. */
    if (!s || atomic_fetch_sub_explicit(&s->references, 1, memory_order_acq_rel) != 1) return;
    /* Queued work may still use borrowed memory, which its owner is free to hand out again. */
    if (UNLIKELY(s->device) && s->borrowed && !s->device->inherited) device_synchronize(s->device);
    if (s->release) s->release(s->context);
    if (UNLIKELY(s->device)) {
        device_free(s->device, s->buffer);
    } else {
        if (s->data && !s->borrowed && !s->adopted)
            atomic_fetch_sub_explicit(&live_bytes, (int64_t)s->bytes, memory_order_relaxed);
        buffer_free(s->buffer);
    }
    free(s);
}

int64_t storage_live_bytes(void) { return atomic_load_explicit(&live_bytes, memory_order_relaxed); }
