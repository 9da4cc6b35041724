#include "cpu/groups.h"

#include <string.h>

#include "cpu/sort.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

/* Makes room for that many starts, and keeps the first `count`. */
static tft_status reserve_starts(groups *g, int64_t room, int64_t count) {
    int64_t *starts;
    TRY(buffer_allocate((void **)&starts, (size_t)room * sizeof *starts, NULL));
    if (count > 0) memcpy(starts, g->starts, (size_t)count * sizeof *starts);
    buffer_free(g->starts);
    g->starts = starts;
    return TFT_OK;
}

/* A narrow dtype has few values, so the room for their starts grows only when it is needed. */
static tft_status find_starts(groups *g, const key_code *code) {
    int64_t keys[1 + KEY_BLOCK], count = 1, most = g->size + 1;
    int64_t room = g->width > 2 ? most : min64(2 * KEY_BLOCK, most);
    TRY(reserve_starts(g, room, 0));
    g->starts[0] = 0;
    /* Each block begins with the last element of the one before. */
    for (int64_t at = 0; at + 1 < g->size; at += KEY_BLOCK) {
        const char *block = (const char *)g->sorted + at * g->width;
        int64_t more = min64(KEY_BLOCK, g->size - 1 - at), last = key_at(block, more, code);
        if (last == key_at(block, 0, code) && !is_nan_key(last, code)) continue;
        keyer(code)->encode_wide(keys, block, (size_t)more + 1, code);
        if (count + more >= room) TRY(reserve_starts(g, room = min64(4 * room, most), count));
        int64_t *restrict starts = g->starts;
        bool has_nan = is_nan_key(last, code);
        for (int64_t i = 1; i <= more; i++) {
            starts[count] = at + i;
            count += (keys[i] != keys[i - 1]) | (has_nan && keys[i] == last);
        }
    }
    g->starts[g->count = count] = g->size;
    return TFT_OK;
}

tft_status groups_find(groups *g, const void *elements, int64_t size, tft_dtype dtype,
                       bool with_order) {
    key_code code = key_code_of(dtype, false);
    *g = (groups){size, 0, code.width};
    if (size == 0) return TFT_OK;
    TRY(buffer_allocate(&g->sorted, (size_t)(size * code.width), NULL));
    if (with_order) {
        TRY(buffer_allocate((void **)&g->order, (size_t)size * sizeof(int64_t), NULL));
        TRY(cpu_argsort(g->order, elements, 1, size, &code));
        cpu_gather(g->sorted, elements, code.width, g->order, size);
    } else {
        TRY(cpu_sort(g->sorted, elements, 1, size, &code));
    }
    return find_starts(g, &code);
}

void groups_free(groups *g) {
    buffer_free(g->sorted);
    buffer_free(g->order);
    buffer_free(g->starts);
}

void groups_values(void *out, const groups *g) {
    cpu_gather(out, g->sorted, g->width, g->starts, g->count);
}

void groups_positions(int64_t *out, const groups *g) {
    cpu_gather(out, g->order, sizeof *out, g->starts, g->count);
}

void groups_counts(int64_t *out, const groups *g) {
    const int64_t *starts = g->starts;
    for (int64_t i = 0, count = g->count; i < count; i++) out[i] = starts[i + 1] - starts[i];
}

/* It runs on one thread, since several would write to the same cache lines. */
void groups_inverse(int64_t *out, const groups *g) {
    const int64_t *starts = g->starts, *order = g->order;
    for (int64_t i = 0, size = g->size, group = 0; i < size; i++) {
        group += i == starts[group + 1];
        out[order[i]] = group;
    }
}
