#include "graph/tables.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/allocator.h"
#include "runtime/status.h"

tft_status list_grow(void **items, int32_t *capacity, int32_t count, int64_t more, size_t width) {
    if (count + more > INT32_MAX / 2) return FAIL(TFT_ERR_MEMORY, "the graph is too large");
    int64_t wanted = max64(count + more, max64(2 * (int64_t)count, 16));
    void *grown;
    TRY(record_allocate(&grown, (size_t)wanted * width));
    if (count > 0) memcpy(grown, *items, (size_t)count * width);
    free(*items);
    *items = grown;
    *capacity = (int32_t)wanted;
    return TFT_OK;
}

tft_status allocate_zeros(void *out, int64_t count, size_t width) {
    size_t bytes = (size_t)max64(count, 1) * width;
    TRY(record_allocate(out, bytes));
    memset(*(void **)out, 0, bytes);
    return TFT_OK;
}

uint64_t hash_words(uint64_t hash, const void *data, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)data + at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

static tft_status hash_grow(hash_table *t) {
    hash_table grown = {NULL, 0, t->capacity ? 2 * t->capacity : 64};
    TRY(allocate_zeros(&grown.entries, grown.capacity, sizeof(hash_entry)));
    for (uint32_t i = 0; i < t->capacity; i++) {
        if (!t->entries[i].position) continue;
        uint32_t at = t->entries[i].hash;
        while (grown.entries[at & (grown.capacity - 1)].position) at++;
        grown.entries[at & (grown.capacity - 1)] = t->entries[i];
        grown.count++;
    }
    free(t->entries);
    *t = grown;
    return TFT_OK;
}

tft_status hash_find(hash_entry **out, hash_table *t, uint64_t hash,
                     bool (*matches)(const void *context, int32_t position), const void *context) {
    if (2 * t->count >= t->capacity) TRY(hash_grow(t));
    for (uint32_t at = (uint32_t)hash;; at++) {
        hash_entry *e = *out = &t->entries[at & (t->capacity - 1)];
        if (!e->position) {
            e->hash = (uint32_t)hash;
            t->count++;
            return TFT_OK;
        }
        if (e->hash == (uint32_t)hash && matches(context, e->position - 1)) return TFT_OK;
    }
}
