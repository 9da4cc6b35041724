/* A loop over time that multiplies a batch of rows by the same weights at every turn. It packs the
 * weights once, and shares the turns' work among threads. */
#pragma once

#include "cpu/packing.h"

typedef struct time_loop time_loop;

/* Rows from `row` to `end` - 1, and some columns of each part, at one stage of one turn. */
typedef struct {
    time_loop *loop;
    int stage;
    int64_t turn, row, end, column, columns;
} loop_block;

/* A block may read all that earlier stages wrote for its rows, but nothing of other rows. */
typedef struct {
    void (*run)(const loop_block *);
    matrix weights; /* `depth` rows, of `parts` runs of `width` columns */
    int64_t depth, width, parts;
    /* The loop's own. */
    char *panels;
    int64_t blocks; /* of columns */
} loop_stage;

struct time_loop {
    tft_dtype dtype;
    int64_t turns, batch;
    int stage_count;
    loop_stage stages[2];
    const void *context;
    command_memo *memo; /* NULL, or where the weights of a single stage may be kept packed */
    /* The loop's own. */
    int64_t block_rows;
    tft_status status;
};

tft_status run_time_loop(time_loop *loop);

/* Row `row` of the batch is at data + row * pitch. The data of an absent operand is NULL. */
typedef struct {
    char *data;
    ptrdiff_t pitch; /* in bytes */
} batch_rows;

/* c = a @ weights + bias, in the block. The bias is a dense row, or NULL. */
void multiply_block(const loop_block *b, batch_rows c, batch_rows a, const char *bias);

/* Calls the function for each row of the block. */
typedef void (*row_action)(const loop_block *b, const void *context, int64_t row);
void for_each_row(const loop_block *b, row_action action, const void *context);
