/* A program that a product or a convolution runs on its own results while they are in the cache. */
#pragma once

#include "command/command.h"
#include "cpu/boxes.h"
#include "cpu/bytecode.h"

typedef struct epilogue {
    const view *raw, *target; /* the command's two outputs, which are dense and laid out alike */
    axis_order order;
    bytecode bytecode;
    bool is_done; /* a method sets this if it has run it on all results */
} epilogue;

/* Returns e, or NULL if the command has no program. */
epilogue *epilogue_of(epilogue *e, const command *c);

/* Runs it on the raw results from `first` on, in rows that are `pitch` elements apart. Threads may
 * call these two together. */
void epilogue_run(const epilogue *e, const char *first, int64_t rows, int64_t columns,
                  int64_t pitch);
void epilogue_run_box(const epilogue *e, images raw, extents count);

/* Runs it on all results, unless it is done or NULL. */
tft_status epilogue_finish(const epilogue *e);
