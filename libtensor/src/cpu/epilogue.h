/* A program that a product or a convolution runs on its own results while they are in the cache.
 * The usual ones add a residual, clamp, and apply one function, or do some of that. They need no
 * interpreter, and the kernels of layers.h do the first two as they store. */
#pragma once

#include "command/command.h"
#include "cpu/boxes.h"
#include "cpu/bytecode.h"
#include "kernels/layers.h"

typedef struct epilogue {
    const program *program;
    const view *raw, *target; /* the command's two outputs, which are dense and laid out alike */
    bool is_done;             /* a method sets this if it has run it on all results */
    bool is_usual;

    finishing finish;    /* of all the results */
    map_kernel function; /* or NULL */
    bool is_gate;        /* whether the function's value multiplies its argument */

    axis_order order; /* these two are for one that is not usual */
    bytecode bytecode;
} epilogue;

/* Returns e, or NULL if the command has no program. */
epilogue *epilogue_of(epilogue *e, const command *c);

/* What a kernel can do of it to the results that it stores from `first` on. e may be NULL. */
static inline finishing epilogue_in_stores(const epilogue *e, const char *first) {
    if (!e) return (finishing){0};
    finishing f = e->finish;
    if (f.residual) f.residual = (const char *)f.residual + (first - view_data(e->raw));
    return f;
}

/* That, what it leaves, or both. */
typedef enum { STORES_OF_EPILOGUE = 1, REST_OF_EPILOGUE, WHOLE_EPILOGUE } epilogue_part;

/* Runs it on the results from `first` on, in rows that are `pitch` elements apart. Threads may call
 * these two together. e may be NULL. */
void epilogue_run(const epilogue *e, epilogue_part part, char *first, int64_t rows, int64_t columns,
                  int64_t pitch);
void epilogue_run_box(const epilogue *e, epilogue_part part, images raw, extents count);

/* Runs it on all results, unless it is done or NULL. */
tft_status epilogue_finish(const epilogue *e);
