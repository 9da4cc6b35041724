/* Which keys queries can see, by the mask and by causality. Attention skips the others, so its cost
 * follows the filled part of a cache. */
#pragma once

#include "core/view.h"

/* The keys from `first` up to `end`. There are none unless first < end. */
typedef struct {
    int64_t first, end;
} sight;

typedef struct {
    sight keys;    /* from the first to the last that it does not hide */
    bool is_clear; /* whether it changes the score of none of those */
} mask_row;

typedef struct {
    const view *mask;
    int64_t keys;
    bool is_causal;
    mask_row *rows;                /* one for each row of the mask that is not a broadcast */
    int64_t strides[TFT_MAX_RANK]; /* of those, along the mask's axes */
    sight all;                     /* what any query sees */
} sight_table;

/* The mask, which may be NULL, has the shape of the scores. */
tft_status sight_table_make(sight_table *out, const view *mask, int64_t queries, int64_t keys,
                            bool is_causal);
void sight_table_free(sight_table *);

/* The rows of one head's queries, which are `step` apart. */
typedef struct {
    const sight_table *table;
    const mask_row *rows;
    int64_t step;
} head_sights;

head_sights sights_of_head(const sight_table *, int64_t head);

static inline sight sight_within(sight a, sight b) {
    return (sight){max64(a.first, b.first), min64(a.end, b.end)};
}

static inline sight sight_of_either(sight a, sight b) {
    if (a.first >= a.end) return b;
    return b.first >= b.end ? a : (sight){min64(a.first, b.first), max64(a.end, b.end)};
}

static inline mask_row row_of_query(head_sights h, int64_t query) {
    mask_row row = h.rows ? h.rows[query * h.step] : (mask_row){{0, h.table->keys}, true};
    if (h.table->is_causal) row.keys.end = min64(row.keys.end, query + 1);
    return row;
}

/* What any of `count` queries from `query` on sees. */
static inline sight sight_of_queries(head_sights h, int64_t query, int64_t count) {
    sight seen = row_of_query(h, query + count - 1).keys;
    for (int64_t i = 0; h.step != 0 && i < count - 1; i++)
        seen = sight_of_either(seen, row_of_query(h, query + i).keys);
    return seen;
}
