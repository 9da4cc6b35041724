/* Inner products of quantised weights with rounded activations. For each instruction set it is
 * built a second time, with BUILD_EXTENDED, for processors that add VNNI or NEON's dotprod. */
#include "kernels/templates/block_layouts.h"

#if defined(BUILD_AVX512) && defined(BUILD_EXTENDED) && defined(__AVX512VNNI__)
#define HAS_WIDE_BLOCKS
#include "kernels/templates/wide_blocks.h"
#endif

enum { PREFETCH_BYTES = 2048 };

typedef struct {
    const uint8_t *start;
    piece_floats sums;
    float minimums;
} row_state;

/* The address may lie past the weight, which a prefetch allows but a pointer does not. */
ALWAYS_INLINE void prefetch(const uint8_t *from, int offset, int bytes) {
    UNROLLED for (int line = 0; line < bytes; line += CACHE_LINE) {
        __builtin_prefetch((const void *)((uintptr_t)from + offset + line));
    }
}

/* Takes one block of each row. */
ALWAYS_INLINE void add_blocks(block_layout layout, row_state *rows, size_t at,
                              const rounded_group *x) {
    block_factors factors[WEIGHT_ROWS];
    UNROLLED for (int r = 0; r < WEIGHT_ROWS; r++) {
        prefetch(rows[r].start + at, PREFETCH_BYTES, layout.bytes);
        read_factors(&factors[r], layout, rows[r].start + at);
    }
    UNROLLED for (int group = 0; group < layout.values / GROUP_LENGTH; group++, x++) {
        UNROLLED for (int r = 0; r < WEIGHT_ROWS; r++) {
            UNROLLED for (int piece = 0; piece < PIECES; piece++) {
                weight_piece w = unpack(layout, rows[r].start + at, &factors[r], group, piece);
                piece_sums sums = byte_products(w.codes, layout.zero, load_piece(x->codes, piece));
                rows[r].sums = add_scaled(rows[r].sums, __builtin_convertvector(sums, piece_floats),
                                          w.scales * x->scale);
            }
            if (layout.has_minimum) rows[r].minimums += factors[r].minimums[group] * x->sum;
        }
    }
}

/* Memory is fastest in a few long streams, so the rows that are read side by side lie far apart.
 * A stream that runs short does the last row again, so every row's sum is made in the same way. */
ALWAYS_INLINE size_t row_of_stream(size_t stream, size_t first, size_t apart, size_t height) {
    return first + stream * apart < height ? first + stream * apart : height - 1;
}

ALWAYS_INLINE void narrow_dots(block_layout layout, float *out, const uint8_t *blocks,
                               size_t height, size_t apart, size_t count, const rounded_group *x) {
    for (size_t first = 0; first < apart; first++) {
        row_state rows[WEIGHT_ROWS];
        UNROLLED for (size_t r = 0; r < WEIGHT_ROWS; r++) {
            size_t row = row_of_stream(r, first, apart, height);
            rows[r] = (row_state){blocks + row * count * layout.bytes};
        }
        for (size_t i = 0; i < count; i++)
            add_blocks(layout, rows, i * layout.bytes, x + i * (layout.values / GROUP_LENGTH));
        UNROLLED for (size_t r = 0; r < WEIGHT_ROWS; r++) {
            out[row_of_stream(r, first, apart, height)] = total_of(rows[r].sums) - rows[r].minimums;
        }
    }
}

#if defined(HAS_WIDE_BLOCKS)
enum { MOST_WIDE_STEPS = 64 }; /* whose activations are laid out at a time */

/* A row's last step ends with the row, and so may take some blocks again, against zeros. */
ALWAYS_INLINE void wide_dots(block_layout layout, float *out, const uint8_t *blocks, size_t height,
                             size_t apart, size_t count, const rounded_group *x) {
    wide_groups groups[MOST_WIDE_STEPS];
    size_t offsets[MOST_WIDE_STEPS];
    for (size_t done = 0; done < count;) {
        size_t length = 0;
        bool accumulates = done > 0;
        for (; length < MOST_WIDE_STEPS && done < count; length++, done += WIDE_BLOCKS) {
            size_t at = done + WIDE_BLOCKS <= count ? done : count - WIDE_BLOCKS;
            groups[length] = read_wide_groups(layout, x + at, (int)(done - at));
            offsets[length] = at * layout.bytes;
        }
        for (size_t first = 0; first < apart; first++) {
            __m512 sums[WEIGHT_ROWS] = {0};
            const uint8_t *rows[WEIGHT_ROWS];
            UNROLLED for (size_t r = 0; r < WEIGHT_ROWS; r++) rows[r] =
                blocks + row_of_stream(r, first, apart, height) * count * layout.bytes;
            for (size_t i = 0; i < length; i++) {
                UNROLLED for (int r = 0; r < WEIGHT_ROWS; r++) {
                    prefetch(rows[r] + offsets[i], PREFETCH_BYTES, WIDE_BLOCKS * layout.bytes);
                    sums[r] = add_wide_blocks(layout, sums[r], rows[r] + offsets[i], &groups[i]);
                }
            }
            __m128 totals = totals_of_four(sums);
            UNROLLED for (size_t r = 0; r < WEIGHT_ROWS; r++) {
                size_t row = first + r * apart;
                if (row < height) out[row] = accumulates ? out[row] + totals[r] : totals[r];
            }
        }
    }
}
#endif

ALWAYS_INLINE void dots(block_layout layout, float *out, const uint8_t *blocks, size_t height,
                        size_t count, const rounded_group *x) {
    size_t apart = (height + WEIGHT_ROWS - 1) / WEIGHT_ROWS;
    for (size_t row = 0; row < height; row += apart)
        prefetch(blocks + row * count * layout.bytes, 0, PREFETCH_BYTES);
#if defined(HAS_WIDE_BLOCKS)
    if ((layout.format == TFT_Q8_0 || layout.format == TFT_Q4_0) && count >= WIDE_BLOCKS) {
        wide_dots(layout, out, blocks, height, apart, count, x);
        return;
    }
#endif
    narrow_dots(layout, out, blocks, height, apart, count, x);
}

#define DEFINE_DOTS(layout)                                                                        \
    static void dots_##layout(float *out, const uint8_t *blocks, size_t rows, size_t count,        \
                              const rounded_group *x) {                                            \
        dots(layout, out, blocks, rows, count, x);                                                 \
    }
#define INSTALL_DOTS(layout) table->blocks[layout.format].dots = dots_##layout;

BLOCK_LAYOUTS(DEFINE_DOTS)

#if defined(BUILD_EXTENDED)
#define UNIT extended_block_dots
#else
#define UNIT block_dots
#endif

INSTALLER(UNIT) { BLOCK_LAYOUTS(INSTALL_DOTS) }
