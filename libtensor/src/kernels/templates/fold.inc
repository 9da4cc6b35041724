/* The kernels of one reduction of `element`. The includer defines FOLD, the prefix of:
 *   _total                the accumulator's type
 *   _lift(element)        an element as a total
 *   _join(total, total)   associative
 *   _row(in, length)      the total of one row; with FOLD_PLAIN_ROW it is made here
 * and gets FOLD's _kernels. */

#define OWN(name) JOIN(FOLD, name)

#ifdef FOLD_PLAIN_ROW
ALWAYS_INLINE OWN(total) OWN(row)(const element *in, size_t length) {
    OWN(total) total = OWN(lift)(in[0]);
    for (size_t i = 1; i < length; i++) total = OWN(join)(total, OWN(lift)(in[i]));
    return total;
}
#endif

static void OWN(rows)(partials out, const void *in, size_t count, size_t length) {
    for (size_t row = 0; row < count; row++)
        ((OWN(total) *)out.values)[row] = OWN(row)((const element *)in + row * length, length);
}

ALWAYS_INLINE OWN(total) OWN(of_two)(const element *const *rows, size_t i) {
    return OWN(join)(OWN(lift)(rows[0][i]), OWN(lift)(rows[1][i]));
}

ALWAYS_INLINE OWN(total) OWN(of_eight)(const element *const *rows, size_t i) {
    return OWN(join)(OWN(join)(OWN(of_two)(rows, i), OWN(of_two)(rows + 2, i)),
                     OWN(join)(OWN(of_two)(rows + 4, i), OWN(of_two)(rows + 6, i)));
}

static void OWN(columns)(partials out, const void *const *given, size_t count, size_t width,
                         size_t first_row) {
    OWN(total) *totals = out.values;
    if (count == FOLD_ROW_GROUP) {
        const element *rows[FOLD_ROW_GROUP]; /* a copy, which the stores below cannot alias */
        memcpy(rows, given, sizeof rows);
        if (first_row == 0) {
            INDEPENDENT for (size_t i = 0; i < width; i++) totals[i] = OWN(of_eight)(rows, i);
        } else {
            INDEPENDENT for (size_t i = 0; i < width; i++) totals[i] =
                OWN(join)(totals[i], OWN(of_eight)(rows, i));
        }
        return;
    }
    for (size_t row = 0; row < count; row++) {
        const element *in = given[row];
        if (first_row + row == 0) {
            INDEPENDENT for (size_t i = 0; i < width; i++) totals[i] = OWN(lift)(in[i]);
        } else {
            INDEPENDENT for (size_t i = 0; i < width; i++) totals[i] =
                OWN(join)(totals[i], OWN(lift)(in[i]));
        }
    }
}

static void OWN(merge)(partials into, partials from, size_t count) {
    OWN(total) *totals = into.values, *others = from.values;
    INDEPENDENT for (size_t i = 0; i < count; i++) totals[i] = OWN(join)(totals[i], others[i]);
}

static const fold_kernels OWN(kernels) = {OWN(rows), OWN(columns), OWN(merge)};

#undef OWN
#undef FOLD
#undef FOLD_PLAIN_ROW
