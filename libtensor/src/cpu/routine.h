/* A program made ready for the CPU: kernels looked up, and values given slots of scratch memory. */
#pragma once

#include "kernels/kernels.h"
#include "program/program.h"

/* All of one thread's slots together; they should stay in the level 1 cache. */
enum { SCRATCH_BYTES = 24 << 10 };

typedef struct {
    map_kernel kernel;
    uint8_t result, args[3]; /* values */
} step;

typedef struct {
    const program *program;
    int step_count;
    step steps[MAX_INSTRUCTIONS];
    uint8_t slot_of[MAX_INSTRUCTIONS]; /* by value */
    uint8_t value_of[MAX_INPUTS];      /* by input */
    int slot_bytes;
    int result_width;
    int64_t block; /* the most elements that a slot holds */
} routine;

/* block_bytes is the size wanted for a slot; there may be room only for less. */
void routine_prepare(routine *r, const program *p, int block_bytes);
