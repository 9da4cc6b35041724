/* A program made ready for the CPU: kernels looked up, runs of float arithmetic joined into chains,
 * and values given slots of scratch memory. */
#pragma once

#include "kernels/kernels.h"
#include "program/program.h"

/* All of one thread's slots together; they should stay in the level 1 cache. */
enum { SCRATCH_BYTES = 24 << 10 };

/* One kernel, or if that is NULL, one chain. */
typedef struct {
    map_kernel kernel;
    uint8_t result, args[3]; /* values */
    uint8_t chain_dtype;
    uint16_t first_link;
} step;

typedef struct {
    const program *program;
    int step_count, link_count;
    int slot_bytes, result_width;
    int64_t block;                /* the most elements that a slot holds */
    bool prefetch;                /* whether to ask for the inputs ahead */
    bool slotless;                /* whether it is one step that needs no slot as long as a block */
    uint8_t value_of[MAX_INPUTS]; /* by input */
    uint8_t slot_of[MAX_INSTRUCTIONS]; /* by value */
    step steps[MAX_INSTRUCTIONS];
    chain_link links[3 * MAX_INSTRUCTIONS];
} bytecode;

/* For a cast or an operation. */
map_kernel bytecode_kernel(const program *p, const instruction *in);

/* beyond_cache says that the data will come from main memory. */
void bytecode_prepare(bytecode *r, const program *p, bool beyond_cache);

static inline bool bytecode_only_loads(const bytecode *r) {
    return r->step_count == 0 && r->program->input_count == 1;
}

static inline bool bytecode_only_fills(const bytecode *r) {
    return r->step_count == 0 && r->program->input_count == 0;
}
