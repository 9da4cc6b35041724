#include "cpu/fill.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

#include "runtime/pool.h"

enum { BLOCK = 512, WIDEST_SOURCE = 8, ZEROED_PIECE = 1 << 16 };

/* Blocks are made in the source dtype, then cast. */
typedef struct generator {
    void (*make)(const struct generator *, void *block, int64_t first, int count);
    char *out;
    tft_dtype source, dtype;
    int64_t count;
    union {
        uint64_t integer;
        double real;
    } start, step;
    random_stream stream;
    double deviation;
} generator;

static void run_blocks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const generator *g = context;
    alignas(CACHE_LINE) char block[BLOCK * WIDEST_SOURCE];
    for (int64_t at = first * BLOCK; at < min64(last * BLOCK, g->count); at += BLOCK) {
        int count = (int)min64(BLOCK, g->count - at);
        char *to = g->out + at * dtype_width(g->dtype);
        bool direct = g->source == g->dtype && count == BLOCK;
        g->make(g, direct ? to : block, at, count);
        if (!direct)
            kernels.of[g->source].cast_to[g->dtype](to, block, block, block, (size_t)count);
    }
}

static void generate(generator *g, double nanoseconds_each) {
    pool_run(pool_threads_for((double)g->count * nanoseconds_each), ceil_div(g->count, BLOCK),
             run_blocks, g);
}

typedef struct {
    char *out;
    int64_t bytes;
} zeroing;

static void zero_pieces(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    const zeroing *job = context;
    memset(job->out + first * ZEROED_PIECE, 0,
           (size_t)(min64(last * ZEROED_PIECE, job->bytes) - first * ZEROED_PIECE));
}

/* memset can clear whole cache lines without reading them first, which stores cannot. */
void cpu_zero(void *out, size_t bytes) {
    pool_run(pool_threads_for((double)bytes * 0.02), ceil_div((int64_t)bytes, ZEROED_PIECE),
             zero_pieces, &(zeroing){out, (int64_t)bytes});
}

static void make_integers(const generator *g, void *block, int64_t first, int count) {
    uint64_t step = g->step.integer, start = g->start.integer + (uint64_t)first * step;
    kernels.positions.integer_range(block, (size_t)count, start, step);
}

static void make_floats(const generator *g, void *block, int64_t first, int count) {
    kernels.positions.float_range(block, count, g->start.real, g->step.real, (double)first);
}

void cpu_integer_range(void *out, tft_dtype dtype, int64_t count, uint64_t start, uint64_t step,
                       tft_dtype exact) {
    generator g = {make_integers,       out, exact, dtype, count, .start.integer = start,
                   .step.integer = step};
    generate(&g, 0.3);
}

void cpu_float_range(void *out, tft_dtype dtype, int64_t count, double start, double step) {
    generator g = {make_floats, out, TFT_F64, dtype, count, .start.real = start, .step.real = step};
    generate(&g, 0.4);
}

/* Returns the number of groups made. */
static size_t make_bits(const generator *g, void *block, int64_t first, int count) {
    int width = dtype_width(g->source);
    size_t groups = (size_t)ceil_div(count * width, RANDOM_GROUP_BYTES);
    kernels.random_bits(block, g->stream, (uint64_t)(first * width / RANDOM_GROUP_BYTES), groups);
    return groups;
}

static void make_uniform(const generator *g, void *block, int64_t first, int count) {
    kernels.of[g->source].uniform(block, make_bits(g, block, first, count));
    if (!is_half(g->dtype)) return;
    float *values = block, grid = (float)uniform_half_grid(g->dtype);
    for (int i = 0; i < count; i++) values[i] = (float)(int)(values[i] * grid) / grid;
}

static void make_normal(const generator *g, void *block, int64_t first, int count) {
    const dtype_kernels *k = &kernels.of[g->source];
    k->normal(block, make_bits(g, block, first, count), g->deviation);
    if (kind_of(g->dtype) == KIND_INTEGER)
        k->map[TFT_OP_ROUND](block, block, block, block, (size_t)count);
    if (dtypes[g->dtype].is_unsigned) k->map[TFT_OP_ABS](block, block, block, block, (size_t)count);
}

/* A complex array is filled as twice as many reals. */
static generator random_generator(void *out, tft_dtype dtype, int64_t count, random_stream stream) {
    tft_dtype part = dtype_part(dtype);
    return (generator){.out = out,
                       .source = dtype_working(dtype_inexact(part)),
                       .dtype = part,
                       .count = part == dtype ? count : 2 * count,
                       .stream = stream,
                       .deviation = part == dtype ? 1 : M_SQRT1_2};
}

void cpu_uniform(void *out, tft_dtype dtype, int64_t count, random_stream stream) {
    generator g = random_generator(out, dtype, count, stream);
    g.make = make_uniform;
    generate(&g, 0.6);
}

void cpu_normal(void *out, tft_dtype dtype, int64_t count, random_stream stream) {
    generator g = random_generator(out, dtype, count, stream);
    g.make = make_normal;
    generate(&g, 1.2);
}
