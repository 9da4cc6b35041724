/* A comparator acts on whole runs, so what it finds for one window serves its neighbours too, when
 * read further along. Each column is therefore sorted once. Two columns are merged, then two such
 * pairs, and so on; and comparators that the wanted rank does not depend on are dropped. */
#include "cpu/rank_network.h"

#include <string.h>

#include "runtime/allocator.h"
#include "runtime/status.h"

enum { FAST_BYTES = 24 << 10, SHORTEST_PASS = 256, LONGEST_PASS = 1024, LISTS = 8, UNUSED = -1 };

/* The values are the window's rows, and then the low and the high result of each comparison. */
typedef struct {
    int32_t value, shift;
} wire;

typedef struct {
    wire a, b;
} comparison;

typedef struct {
    comparison *made; /* NULL if they are only counted */
    int32_t count, inputs;
} builder;

static void compare(builder *n, wire a, wire b, wire *low, wire *high) {
    if (n->made) n->made[n->count] = (comparison){a, b};
    *low = (wire){n->inputs + 2 * n->count++, 0};
    *high = (wire){low->value + 1, 0};
}

/* Batcher's odd-even merge of two lists, whose entries are `gap` apart. */
static void merge(builder *n, wire *out, const wire *a, int64_t a_count, const wire *b,
                  int64_t b_count, int64_t gap, wire *spare) {
    if (a_count == 0 || b_count == 0) {
        for (int64_t i = 0; i < a_count + b_count; i++) out[i] = (a_count ? a : b)[i * gap];
        return;
    }
    if (a_count == 1 && b_count == 1) {
        compare(n, *a, *b, out, out + 1);
        return;
    }
    int64_t count = a_count + b_count, odd_count = a_count / 2 + b_count / 2;
    wire *evens = spare, *odds = spare + count - odd_count;
    merge(n, evens, a, (a_count + 1) / 2, b, (b_count + 1) / 2, 2 * gap, spare + count);
    merge(n, odds, a + (a_count > 1) * gap, a_count / 2, b + (b_count > 1) * gap, b_count / 2,
          2 * gap, spare + count);
    out[0] = evens[0];
    for (int64_t i = 0; 2 * i + 2 < count; i++)
        compare(n, odds[i], evens[i + 1], out + 2 * i + 1, out + 2 * i + 2);
    if (count % 2 == 0) out[count - 1] = a_count % 2 ? odds[-1] : odds[odd_count - 1];
}

/* The second list becomes the merge of both. */
static void merge_into(builder *n, const wire *a, int64_t a_count, wire *b, int64_t b_count,
                       wire *spare) {
    merge(n, spare, a, a_count, b, b_count, 1, spare + a_count + b_count);
    memcpy(b, spare, (size_t)(a_count + b_count) * sizeof *b);
}

static void sort(builder *n, wire *list, int64_t count, wire *spare) {
    if (count < 2) return;
    sort(n, list, count / 2, spare);
    sort(n, list + count / 2, count - count / 2, spare);
    merge_into(n, list + count / 2, count - count / 2, list, count / 2, spare);
}

static void shift(wire *out, const wire *list, int64_t count, int64_t bytes) {
    for (int64_t i = 0; i < count; i++)
        out[i] = (wire){list[i].value, list[i].shift + (int32_t)bytes};
}

/* Any rank + 1 elements from the starts of two sorted lists bound it from above, and the right ones
 * do so exactly. */
static wire pick(builder *n, const wire *a, int64_t a_count, const wire *b, int64_t b_count,
                 int64_t rank) {
    wire least = {UNUSED}, bound, dropped;
    for (int64_t i = max64(rank + 1 - b_count, 0); i <= min64(rank + 1, a_count); i++) {
        if (i == 0 || i == rank + 1)
            bound = i ? a[rank] : b[rank];
        else
            compare(n, a[i - 1], b[rank - i], &dropped, &bound);
        if (least.value == UNUSED)
            least = bound;
        else
            compare(n, least, bound, &least, &dropped);
    }
    return least;
}

/* `block` holds a power of two of columns, and `rest` those of the width's lower bits. */
static wire connect(builder *n, const window_walk *w, const window_tap *taps, int64_t count,
                    int64_t rank, wire *lists) {
    wire *block = lists, *rest = block + count, *moved = rest + count, *spare = moved + count;
    int64_t width = taps ? 1 : w->size, height = count / width, rest_count = 0;
    for (int64_t i = 0; i < height; i++)
        block[i] = taps ? (wire){(int32_t)taps[i].row, (int32_t)taps[i].shift} : (wire){(int32_t)i};
    sort(n, block, height, spare);
    for (int64_t columns = 1;; columns *= 2) {
        int64_t size = columns * height;
        if (width & columns) shift(rest, rest, rest_count, columns * w->step_bytes);
        if (2 * columns > width) return pick(n, block, size, rest, rest_count, rank);
        if (width & columns) {
            merge_into(n, block, size, rest, rest_count, spare);
            rest_count += size;
        }
        shift(moved, block, size, columns * w->step_bytes);
        merge_into(n, moved, size, block, size, spare);
    }
}

typedef struct {
    int32_t extra; /* the bytes of it that are read beyond a run, or UNUSED */
    int32_t last_reader, slot;
} value;

static void read_by(value *values, wire w, int32_t reader, int32_t extra) {
    value *v = &values[w.value];
    if (v->extra == UNUSED) v->last_reader = reader;
    v->extra = (int32_t)max64(v->extra, extra + w.shift);
}

static int32_t extra_of(const value results[2]) {
    return (int32_t)max64(results[0].extra, results[1].extra);
}

/* A result may take the slot of an operand, since it is read no earlier than it is written. */
static int32_t assign_slots(const builder *n, value *values, wire result, int32_t *vacant) {
    int32_t slots = n->inputs, vacancies = 0;
    for (int32_t i = 0; i < n->inputs + 2 * n->count; i++) values[i] = (value){UNUSED, UNUSED, i};
    read_by(values, result, n->count, 0);
    for (int32_t i = n->count - 1; i >= 0; i--) {
        int32_t extra = extra_of(values + n->inputs + 2 * i);
        if (extra == UNUSED) continue;
        read_by(values, n->made[i].a, i, extra);
        read_by(values, n->made[i].b, i, extra);
    }
    for (int32_t i = 0; i < n->count; i++) {
        value *a = &values[n->made[i].a.value], *b = &values[n->made[i].b.value];
        if (a->last_reader == i) vacant[vacancies++] = a->slot;
        if (b->last_reader == i && b != a) vacant[vacancies++] = b->slot;
        for (value *v = values + n->inputs + 2 * i, *end = v + 2; v < end; v++)
            if (v->extra != UNUSED) v->slot = vacancies ? vacant[--vacancies] : slots++;
    }
    return slots;
}

static int32_t offset_of(const value *v, int32_t bytes, int64_t pitch) {
    return v->extra == UNUSED ? UNUSED : (int32_t)(v->slot * pitch + bytes);
}

static void lay_out(rank_network *out, const builder *n, const value *values, wire result) {
    int64_t fitting = FAST_BYTES / out->slots, least = max64(SHORTEST_PASS, 2 * out->margin);
    out->run = round_up(max64(min64(fitting, LONGEST_PASS), least), CACHE_LINE);
    out->pitch = round_up(out->run + out->margin + CACHE_LINE, CACHE_LINE);
    out->result = offset_of(&values[result.value], result.shift, out->pitch);
    for (int32_t i = 0; i < n->count; i++) {
        const value *results = values + n->inputs + 2 * i;
        wire a = n->made[i].a, b = n->made[i].b;
        if (extra_of(results) == UNUSED) continue;
        out->comparators[out->count++] = (comparator){
            offset_of(&values[a.value], a.shift, out->pitch),
            offset_of(&values[b.value], b.shift, out->pitch), offset_of(results, 0, out->pitch),
            offset_of(results + 1, 0, out->pitch), extra_of(results)};
    }
}

tft_status build_rank_network(rank_network *out, const window_walk *w, const window_tap *taps,
                              int64_t count, int64_t rank) {
    void *lists, *memory;
    builder n = {NULL, 0, (int32_t)w->window_rows};
    TRY(buffer_allocate(&lists, (size_t)(LISTS * count + CACHE_LINE) * sizeof(wire), NULL));
    connect(&n, w, taps, count, rank, lists);
    size_t value_count = (size_t)(n.inputs + 2 * n.count);
    size_t bytes = (size_t)n.count * (sizeof(comparator) + sizeof(comparison)) +
                   value_count * (sizeof(value) + sizeof(int32_t));
    tft_status status = buffer_allocate(&memory, bytes, NULL);
    if (status == TFT_OK) {
        *out = (rank_network){memory, .margin = (w->size - 1) * w->step_bytes};
        n.made = (comparison *)(out->comparators + n.count);
        value *values = (value *)(n.made + n.count);
        n.count = 0;
        wire result = connect(&n, w, taps, count, rank, lists);
        out->slots = assign_slots(&n, values, result, (int32_t *)(values + value_count));
        lay_out(out, &n, values, result);
    }
    buffer_free(lists);
    return status;
}
