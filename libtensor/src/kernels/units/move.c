/* Copies, gathers, scatters and transposes. They go by element width, whatever the dtype. */
#include "kernels/kernels.h"
#include "kernels/simd/intrinsics.h"

enum { SHORT_ROW = 8 }; /* below this, setting up a vector loop costs more than it saves */

/* Within every 16 bytes of 16 / width vectors, a square transpose by repeated perfect shuffles. */
ALWAYS_INLINE void transpose_squares(vbytes *rows, int width) {
    int side = 16 / width;
    vbytes zipped[16];
    UNROLLED for (int pass = 1; pass < side; pass *= 2) {
        UNROLLED for (int i = 0; i < side / 2; i++) {
            zipped[2 * i] = zip_low(rows[i], rows[i + side / 2], width);
            zipped[2 * i + 1] = zip_high(rows[i], rows[i + side / 2], width);
        }
        UNROLLED for (int i = 0; i < side; i++) rows[i] = zipped[i];
    }
}

/* Writes 16 / width rows of one vector each. Steps are in bytes. */
ALWAYS_INLINE void transpose_block(char *to, ptrdiff_t to_step, const char *from,
                                   ptrdiff_t from_step, int width) {
    int side = 16 / width;
    vbytes rows[16];
    UNROLLED for (int i = 0; i < side; i++) rows[i] =
        load_pieces(from + i * from_step, side * from_step);
    transpose_squares(rows, width);
    UNROLLED for (int i = 0; i < side; i++) store_bytes(to + i * to_step, rows[i]);
}

/* The other way round, for a target whose rows are shorter than a vector. */
ALWAYS_INLINE void transpose_narrow_block(char *to, ptrdiff_t to_step, const char *from,
                                          ptrdiff_t from_step, int width) {
    int side = 16 / width;
    vbytes rows[16];
    UNROLLED for (int i = 0; i < side; i++) rows[i] = load_bytes(from + i * from_step);
    transpose_squares(rows, width);
    UNROLLED for (int piece = 0; piece < VECTOR_BYTES / 16; piece++)
        UNROLLED for (int i = 0; i < side; i++)
            memcpy(to + (piece * side + i) * to_step, (char *)&rows[i] + 16 * piece, 16);
}

/* Rows of 16 bytes up to a few cache lines, for which a call each would cost more than the copy.
 * The last piece of a row steps back to end with it. Steps are in bytes. */
ALWAYS_INLINE void copy_in_pieces(char *to, const char *from, size_t bytes, size_t piece) {
    for (size_t i = 0; i < bytes; i += piece) {
        size_t at = i + piece < bytes ? i : bytes - piece;
        vbytes moved;
        memcpy(&moved, from + at, piece);
        memcpy(to + at, &moved, piece);
    }
}

static void copy_short_rows(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                            size_t rows, size_t bytes) {
    for (; rows > 0; rows--, to += to_step, from += from_step) {
        if (bytes >= VECTOR_BYTES)
            copy_in_pieces(to, from, bytes, VECTOR_BYTES);
        else
            copy_in_pieces(to, from, bytes, 16);
    }
}

/* A complex number is aligned only as its parts are. */
typedef uint8_t item1;
typedef uint16_t item2;
typedef uint32_t item4;
typedef uint64_t item8 __attribute__((aligned(4)));
typedef struct {
    uint64_t halves[2];
} item16;

/* On Zen 3, memmove's string instruction is ten times slower when the target lies a few bytes
 * further into its page than the source, as it does for a small shift. */
static void copy_run(void *to, const void *from, size_t bytes) {
    uintptr_t ahead = (uintptr_t)to - (uintptr_t)from;
    if (ahead % 4096 == 0 || ahead % 4096 >= CACHE_LINE || ahead < bytes) {
        memmove(to, from, bytes);
        return;
    }
    size_t done = 0;
    for (; done + VECTOR_BYTES <= bytes; done += VECTOR_BYTES)
        store_bytes((char *)to + done, load_bytes((const char *)from + done));
    memmove((char *)to + done, (const char *)from + done, bytes - done);
}

enum { REPEATED_BYTES = 1024 }; /* from here up, a copy's length repays its call */

/* Fills the rest of a run with copies of its start, which doubles until it is long. */
static void repeat_start(char *run, size_t start_bytes, size_t bytes) {
    for (size_t done = start_bytes, piece; done < bytes; done += piece) {
        piece = (size_t)min64((int64_t)start_bytes, (int64_t)(bytes - done));
        copy_run(run + done, run, piece);
        if (start_bytes < REPEATED_BYTES) start_bytes *= 2;
    }
}

#define ITEM item1
#include "kernels/templates/move.inc"
#define ITEM item2
#include "kernels/templates/move.inc"
#define ITEM item4
#include "kernels/templates/move.inc"
#define ITEM item8
#include "kernels/templates/move.inc"
#define ITEM item16
#include "kernels/templates/move.inc"

/* Only whole cache lines are streamed: a part of one would have to be read back anyway. */
static void stream(void *target, const void *source, size_t bytes) {
    char *to = target;
    const char *from = source;
    size_t done = (size_t)min64((int64_t)(-(uintptr_t)to % CACHE_LINE), (int64_t)bytes);
    if (done > 0) memcpy(to, from, done);
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE)
        UNROLLED for (size_t i = 0; i < CACHE_LINE; i += VECTOR_BYTES)
            stream_bytes(to + done + i, load_bytes(from + done + i));
    if (done < bytes) memcpy(to + done, from + done, bytes - done);
}

static void fence(void) { stream_fence(); }

INSTALLER(move) {
    table->move[0] = item1_kernels;
    table->move[1] = item2_kernels;
    table->move[2] = item4_kernels;
    table->move[3] = item8_kernels;
    table->move[4] = item16_kernels;
    table->stream = stream;
    table->stream_fence = fence;
}
