/* The kernels of argmax or argmin. The includer defines REDUCTION, the prefix of the matching max
 * or min, which also has _beats(candidate, best) and, on vectors, _loses; it gets REDUCTION's
 * _arg_kernels.
 */

#define OWN(name) JOIN(REDUCTION, name)

/* Two passes, each as fast as the cache: the extreme, then where it first is. */
static void OWN(arg_rows)(partials out, const void *in, size_t count, size_t length) {
    for (size_t row = 0; row < count; row++) {
        const element *values = (const element *)in + row * length;
        element best = OWN(row)(values, length);
        ((element *)out.values)[row] = best;
        out.positions[row] = (int64_t)position_of(best, values, length);
    }
}

ALWAYS_INLINE void OWN(arg_column)(partials out, const element *const *rows, size_t i,
                                   size_t first_row) {
    element *best = (element *)out.values + i;
    for (size_t row = 0; row < REDUCE_ROW_GROUP; row++) {
        if (!OWN(beats)(rows[row][i], *best)) continue;
        *best = rows[row][i];
        out.positions[i] = (int64_t)(first_row + row);
    }
}

/* Most groups of rows hold no new best for a vector of columns, and cost only the comparisons. */
ALWAYS_INLINE void OWN(arg_vector)(partials out, const element *const *rows, size_t i,
                                   size_t first_row) {
    element *bests = (element *)out.values + i;
    element_vector best = (element_vector)load_bytes(bests);
    index_vector holds = differ(best, best), all_lose = ~(index_vector){0};
    UNROLLED for (int row = 0; row < REDUCE_ROW_GROUP; row++) all_lose &=
        OWN(loses)((element_vector)load_bytes(rows[row] + i), best);
    if (!any_byte((vbytes) ~(all_lose | holds))) return;
    index_vector winner = (index_vector){0} + REDUCE_ROW_GROUP;
    UNROLLED for (element_index row = 0; row < REDUCE_ROW_GROUP; row++) {
        element_vector candidate = (element_vector)load_bytes(rows[row] + i);
        holds = OWN(loses)(candidate, best) | differ(best, best);
        best = (element_vector)(((index_vector)best & holds) | ((index_vector)candidate & ~holds));
        winner = (winner & holds) | (row & ~holds);
    }
    store_bytes(bests, (vbytes)best);
    element_index winners[VECTOR_ELEMENTS];
    store_bytes(winners, (vbytes)winner);
    record_winners(out.positions + i, winners, (int64_t)first_row);
}

static void OWN(arg_columns)(partials out, const void *const *given, size_t count, size_t width,
                             size_t first_row) {
    const element *rows[REDUCE_ROW_GROUP]; /* a repeated row never wins, so it can pad the group */
    for (size_t row = 0; row < REDUCE_ROW_GROUP; row++) rows[row] = given[row < count ? row : 0];
    if (first_row == 0) {
        memcpy(out.values, rows[0], width * sizeof(element));
        memset(out.positions, 0, width * sizeof(int64_t));
    }
    size_t i = 0;
    for (; i + VECTOR_ELEMENTS <= width; i += VECTOR_ELEMENTS)
        OWN(arg_vector)(out, rows, i, first_row);
    for (; i < width; i++) OWN(arg_column)(out, rows, i, first_row);
}

static void OWN(arg_merge)(partials into, partials from, size_t count) {
    element *bests = into.values, *others = from.values;
    for (size_t i = 0; i < count; i++) {
        bool earlier = from.positions[i] < into.positions[i];
        if (earlier ? OWN(beats)(bests[i], others[i]) : !OWN(beats)(others[i], bests[i])) continue;
        bests[i] = others[i];
        into.positions[i] = from.positions[i];
    }
}

static const reduce_kernels OWN(arg_kernels) = {OWN(arg_rows), OWN(arg_columns), OWN(arg_merge)};

#undef OWN
#undef REDUCTION
