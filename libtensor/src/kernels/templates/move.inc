/* Copies of elements of the type ITEM, between any strides. It gets ITEM's _kernels. */

#define OWN(name) JOIN(ITEM, name)

ALWAYS_INLINE void OWN(gather)(ITEM *to, const ITEM *from, ptrdiff_t step, ptrdiff_t count) {
    INDEPENDENT for (ptrdiff_t i = 0; i < count; i++) to[i] = from[i * step];
}

static void OWN(fill)(void *to, const void *element, size_t count) {
    ITEM value = *(const ITEM *)element;
    for (size_t i = 0; i < count; i++) ((ITEM *)to)[i] = value;
}

/* A constant step lets the compiler load whole vectors and shuffle them. */
static void OWN(gather_row)(ITEM *to, const ITEM *from, ptrdiff_t step, ptrdiff_t count) {
    switch (step) {
    case -1: OWN(gather)(to, from, -1, count); break;
    case 0: OWN(fill)(to, from, (size_t)count); break;
    case 1: copy_run(to, from, (size_t)count * sizeof(ITEM)); break;
    case 2: OWN(gather)(to, from, 2, count); break;
    case 3: OWN(gather)(to, from, 3, count); break;
    case 4: OWN(gather)(to, from, 4, count); break;
    default: OWN(gather)(to, from, step, count);
    }
}

/* Weaves a constant number of contiguous columns into dense rows. */
ALWAYS_INLINE void OWN(weave)(ITEM *to, const ITEM *from, ptrdiff_t step, ptrdiff_t rows,
                              int columns) {
    INDEPENDENT for (ptrdiff_t row = 0; row < rows; row++)
        UNROLLED for (int column = 0; column < columns; column++) to[row * columns + column] =
            from[column * step + row];
}

/* The long side goes in the inner loop. */
static void OWN(copy_singly)(ITEM *to, steps t, const ITEM *from, steps f, ptrdiff_t rows,
                             ptrdiff_t columns) {
    if (columns < rows) {
        OWN(copy_singly)(to, (steps){t.column, t.row}, from, (steps){f.column, f.row}, columns,
                         rows);
        return;
    }
    for (ptrdiff_t row = 0; row < rows; row++, to += t.row, from += f.row)
        UNROLLED_BY_FOUR for (ptrdiff_t column = 0; column < columns; column++)
            to[column * t.column] = from[column * f.column];
}

/* A band is one cache line of each row of the target. Blocks at the far edges step back to overlap
 * their neighbours, which spares a scalar loop. The source's runs are too short for the hardware to
 * follow, so each band asks for the next. */
static void OWN(transpose)(ITEM *to, ptrdiff_t to_row, const ITEM *from, ptrdiff_t from_column,
                           ptrdiff_t rows, ptrdiff_t columns) {
    enum {
        WIDTH = sizeof(ITEM),
        HIGH = 16 / WIDTH,
        WIDE = VECTOR_BYTES / WIDTH,
        BAND = CACHE_LINE / WIDTH
    };
    for (ptrdiff_t band = 0; band < columns; band += BAND) {
        ptrdiff_t end = min64(band + BAND, columns);
        for (ptrdiff_t row = 0; row < rows; row += HIGH) {
            ptrdiff_t i = min64(row, rows - HIGH), next = band + BAND + row % BAND;
            UNROLLED for (int k = 0; k < HIGH; k++)
                __builtin_prefetch((const void *)((uintptr_t)(from + row - row % BAND) +
                                                  (uintptr_t)((next + k) * from_column * WIDTH)),
                                   0, 2);
            for (ptrdiff_t column = band; column < end; column += WIDE) {
                ptrdiff_t j = min64(column, columns - WIDE);
                transpose_block((char *)(to + i * to_row + j), to_row * WIDTH,
                                (const char *)(from + j * from_column + i), from_column * WIDTH,
                                WIDTH);
            }
        }
    }
}

static void OWN(transpose_narrow)(ITEM *to, ptrdiff_t to_row, const ITEM *from,
                                  ptrdiff_t from_column, ptrdiff_t rows, ptrdiff_t columns) {
    enum { WIDTH = sizeof(ITEM), HIGH = VECTOR_BYTES / WIDTH, WIDE = 16 / WIDTH };
    for (ptrdiff_t row = 0; row < rows; row += HIGH) {
        for (ptrdiff_t column = 0; column < columns; column += WIDE) {
            ptrdiff_t i = min64(row, rows - HIGH), j = min64(column, columns - WIDE);
            transpose_narrow_block((char *)(to + i * to_row + j), to_row * WIDTH,
                                   (const char *)(from + j * from_column + i), from_column * WIDTH,
                                   WIDTH);
        }
    }
}

static void OWN(copy)(void *target, steps t, const void *source, steps f, size_t height,
                      size_t width) {
    ITEM *to = target;
    const ITEM *from = source;
    ptrdiff_t rows = (ptrdiff_t)height, columns = (ptrdiff_t)width;
    ptrdiff_t item_bytes = sizeof(ITEM);
    size_t bytes = width * sizeof(ITEM);
    bool crosswise = t.column == 1 && f.row == 1 && f.column != 0 && f.column != 1;
    bool weavable = t.column == 1 && f.row == 1 && t.row == columns;
    if (t.column == 1 && t.row == columns && f.row == 0 && rows >= SHORT_ROW &&
        bytes < REPEATED_BYTES) {
        OWN(gather_row)(to, from, f.column, columns);
        repeat_start(target, bytes, height * bytes);
    } else if (weavable && columns == 2) {
        OWN(weave)(to, from, f.column, rows, 2);
    } else if (weavable && columns == 3) {
        OWN(weave)(to, from, f.column, rows, 3);
    } else if (weavable && columns == 4) {
        OWN(weave)(to, from, f.column, rows, 4);
    } else if (crosswise && height * sizeof(ITEM) >= 16 && bytes >= VECTOR_BYTES) {
        OWN(transpose)(to, t.row, from, f.column, rows, columns);
    } else if (crosswise && height * sizeof(ITEM) >= VECTOR_BYTES && bytes >= 16) {
        OWN(transpose_narrow)(to, t.row, from, f.column, rows, columns);
    } else if (t.column == 1 && f.column == 1 && bytes >= 16 && bytes <= 4 * CACHE_LINE) {
        copy_short_rows(target, t.row * item_bytes, source, f.row * item_bytes, height, bytes);
    } else if (t.column == 1 && columns >= SHORT_ROW) {
        for (ptrdiff_t row = 0; row < rows; row++)
            OWN(gather_row)(to + row * t.row, from + row * f.row, f.column, columns);
    } else {
        OWN(copy_singly)(to, t, from, f, rows, columns);
    }
}

static const move_kernels OWN(kernels) = {OWN(copy), OWN(fill)};

#undef OWN
#undef ITEM
