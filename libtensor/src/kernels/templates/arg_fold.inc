/* The kernels of argmax or argmin. The includer defines FOLD, the prefix of the matching max or
 * min, which also has _beats(candidate, best); it gets FOLD's _arg_kernels. */

#define OWN(name) JOIN(FOLD, name)

/* Two passes, each as fast as the cache: the extreme, then where it first is. */
static void OWN(arg_rows)(partials out, const void *in, size_t count, size_t length) {
    for (size_t row = 0; row < count; row++) {
        const element *values = (const element *)in + row * length;
        element best = OWN(row)(values, length);
        ((element *)out.values)[row] = best;
        out.positions[row] = (int64_t)position_of(best, values, length);
    }
}

static void OWN(arg_columns)(partials out, const void *const *given, size_t count, size_t width,
                             size_t first_row) {
    element *bests = out.values;
    const element *rows[FOLD_ROW_GROUP]; /* a repeated row never wins, so it can pad the group */
    for (size_t row = 0; row < FOLD_ROW_GROUP; row++) rows[row] = given[row < count ? row : 0];
    if (first_row == 0) {
        memcpy(bests, rows[0], width * sizeof(element));
        memset(out.positions, 0, width * sizeof(int64_t));
    }
    INDEPENDENT for (size_t i = 0; i < width; i++) {
        element best = bests[i];
        element_index winner = FOLD_ROW_GROUP; /* as wide as an element, to share its lanes */
        UNROLLED for (element_index row = 0; row < FOLD_ROW_GROUP; row++) {
            element candidate = OWN(lift)(rows[row][i]);
            bool wins = OWN(beats)(candidate, best);
            best = wins ? candidate : best;
            winner = wins ? row : winner;
        }
        int64_t before = out.positions[i];
        bests[i] = best;
        out.positions[i] = winner == FOLD_ROW_GROUP ? before : (int64_t)first_row + (int64_t)winner;
    }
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

static const fold_kernels OWN(arg_kernels) = {OWN(arg_rows), OWN(arg_columns), OWN(arg_merge)};

#undef OWN
#undef FOLD
