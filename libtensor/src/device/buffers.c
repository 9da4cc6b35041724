#include "device/buffers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/allocator.h"
#include "runtime/status.h"

enum { SMALLEST = 512, CACHED_SHARE = 4 /* of the device's memory, at most a quarter */ };

/* Eight sizes to each doubling, so at most an eighth is wasted. */
static size_t class_bytes(size_t bytes) {
    if (bytes <= SMALLEST) return SMALLEST;
    return (size_t)round_up((int64_t)bytes, (int64_t)1 << (60 - __builtin_clzll(bytes)));
}

static device_buffer **idle_list(device *d, size_t bytes) {
    int top_bit = 63 - __builtin_clzll(bytes);
    return &d->idle[8 * top_bit + (bytes >> (top_bit - 3) & 7)];
}

static void give_back(device *d, device_buffer *buffer) {
    if (!d->inherited) d->driver->release(d->context, buffer->memory);
    free(buffer);
}

static device_buffer *take_idle(device *d, device_buffer **list) {
    pthread_mutex_lock(&d->memory_lock);
    device_buffer *buffer = *list;
    if (buffer) {
        *list = buffer->next;
        d->cached_bytes -= (int64_t)buffer->bytes;
    }
    pthread_mutex_unlock(&d->memory_lock);
    return buffer;
}

void device_empty_cache(device *d) {
    for (int size = 0; size < SIZE_CLASSES && !d->inherited; size++)
        for (device_buffer *buffer; (buffer = take_idle(d, &d->idle[size]));) give_back(d, buffer);
}

/* Some drivers promise memory that they do not have, so the total is checked here as well. */
static tft_status ask_driver(device *d, device_buffer *buffer) {
    if (d->live_bytes + d->cached_bytes + (int64_t)buffer->bytes > d->facts.total_bytes)
        return TFT_ERR_MEMORY;
    return d->driver->allocate(d->context, &buffer->memory, buffer->bytes);
}

static tft_status allocate_new(device_buffer **out, device *d, size_t bytes) {
    device_buffer *buffer;
    TRY(record_allocate((void **)&buffer, sizeof *buffer));
    buffer->bytes = bytes;
    tft_status status = ask_driver(d, buffer);
    if (status == TFT_ERR_MEMORY) {
        device_empty_cache(d);
        status = ask_driver(d, buffer);
    }
    if (status == TFT_OK) {
        *out = buffer;
        return TFT_OK;
    }
    free(buffer);
    if (status != TFT_ERR_MEMORY) return status;
    return FAIL(status,
                "%s is out of memory: it cannot allocate %zu bytes, with %" PRId64 " of %" PRId64
                " in use",
                d->name, bytes, (int64_t)d->live_bytes, d->facts.total_bytes);
}

tft_status device_allocate(device_buffer **out, device *d, size_t bytes) {
    TRY(device_check_usable(d));
    bytes = class_bytes(bytes);
    device_buffer *buffer = take_idle(d, idle_list(d, bytes));
    if (!buffer) TRY(allocate_new(&buffer, d, bytes));
    d->live_bytes += (int64_t)bytes;
    *out = buffer;
    return TFT_OK;
}

void device_free(device *d, device_buffer *buffer) {
    if (!buffer) return;
    int64_t bytes = (int64_t)buffer->bytes;
    d->live_bytes -= bytes;
    if (d->inherited || d->cached_bytes + bytes > d->facts.total_bytes / CACHED_SHARE) {
        give_back(d, buffer);
        return;
    }
    pthread_mutex_lock(&d->memory_lock);
    device_buffer **list = idle_list(d, buffer->bytes);
    buffer->next = *list;
    *list = buffer;
    d->cached_bytes += bytes;
    pthread_mutex_unlock(&d->memory_lock);
}
