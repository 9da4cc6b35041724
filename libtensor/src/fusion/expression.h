/* A program under construction, which absorbs the programs of pending operands. */
#pragma once

#include "fusion/pending.h"

typedef struct {
    device *device;
    read_lock read_lock;
    program program;
} expression;

static inline void expression_begin(expression *e, const shape *s, device *d) {
    e->device = d;
    e->read_lock.count = 0;
    program_begin(&e->program, s);
}

/* Once the program has run, or will not. */
static inline void expression_end(expression *e) {
    if (e->read_lock.count > 0) read_lock_release(&e->read_lock);
}

/* Adds an operand, which must broadcast to the shape and suit the device, and gives its value.
 * There is always room for MAX_OPERANDS of them and one operation. */
tft_status expression_operand(expression *e, const view *operand, int *value);

/* Makes `value` the result, for a caller that is about to run the program itself. */
const program *expression_finish(expression *e, int value);

/* A new dense array, which may be deferred. On failure it holds no storage. */
tft_status expression_result(view *out, expression *e, int value, axis_order order);

/* Writes into a target of the same shape, casting if need be. It must have been acquired for
 * writing before the first operand was added: waiting for that while holding a read lock could
 * deadlock.
 */
tft_status expression_store(const view *target, expression *e, int value);

/* Runs a finished program into a target for each output, as if all inputs were read first. Every
 * view has been acquired. */
tft_status store_outputs(const view *targets, program *p);

/* Stores a pending operand if a reduction that reads it so many times would be slower without. */
void prepare_to_reduce(const view *operand, int passes);
