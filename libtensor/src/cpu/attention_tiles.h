/* What both directions of attention do to a tile of queries against keys. */
#pragma once

#include "command/parameters.h"
#include "cpu/attention_sight.h"
#include "cpu/packing.h"

enum {
    KEY_TILE = 256,              /* a multiple of every width of a panel */
    SCORE_PITCH = KEY_TILE + 16, /* so that a column of scores is not all in one set of the cache */
};

typedef struct {
    const view *query, *key, *value, *mask;
    int64_t heads, queries, keys; /* heads counts those of the whole batch */
    int64_t depth, width;         /* of a key, and of a value */
    sight_table sights;
    tft_dtype dtype; /* of the arithmetic */
    int bytes;       /* of that dtype */
    const dtype_kernels *kernels;
    cell scale, one, lowest;
} attention_problem;

typedef struct {
    int64_t query, rows, key, columns;
} score_tile;

/* The right operand of a product, as the micro-kernel reads it. */
typedef struct {
    const char *data;
    ptrdiff_t step, panel;
} panels;

/* After a success, the caller frees its sights. */
tft_status attention_problem_make(attention_problem *out, const view *const *inputs,
                                  const attention_parameters *);

/* The threads that are worth using for that many products of the size of the scores. */
int attention_threads(const attention_problem *, int products);

/* The matrix that belongs to one head of the query. */
matrix head_of(const attention_problem *, const view *operand, int64_t head);

/* The bytes for a matrix of the working dtype, whether as rows or as panels. */
int64_t tile_bytes(const attention_problem *, int64_t rows, int64_t columns);

/* These two pack `count` rows of m, from `first` on: as they are, or transposed. */
panels panels_of_rows(const attention_problem *, char *to, const matrix *m, int64_t first,
                      int64_t count, int64_t length);
panels panels_of_columns(const attention_problem *, char *to, const matrix *m, int64_t first,
                         int64_t count, int64_t length);

/* c = alpha * a @ b, or c += that. */
typedef struct {
    char *c;
    ptrdiff_t c_row;
    const char *a;
    steps a_steps;
    panels b;
    int64_t rows, columns, depth;
    const cell *alpha;
    bool accumulates;
} tile_product;

void multiply_tile(const attention_problem *, const tile_product *);

/* Applies the mask and causality. */
void mask_tile(const attention_problem *, char *scores, int64_t head, score_tile);
