/* One thread's interpreter. It runs bytecode over blocks of elements, bringing each input to the
 * kernels as a contiguous run: in place where it is one, otherwise gathered into its slot. */
#pragma once

#include <stdalign.h>

#include "cpu/bytecode.h"
#include "cpu/cursor.h"

typedef struct {
    cursor cursor;
    /* What the slot holds, so that a broadcast input need not be gathered again. */
    const char *held_from;
    int64_t held_phase, held_count;
} interpreter_input;

typedef struct {
    const bytecode *bytecode;
    int64_t block;
    bool periodic; /* whether an input repeats a short row */
    bool stream;   /* whether results written to a given address bypass the caches */
    interpreter_input inputs[MAX_INPUTS];
    int8_t moves[MAX_INSTRUCTIONS]; /* as chains take it */
    void *values[MAX_INSTRUCTIONS];
    alignas(CACHE_LINE) char scratch[SCRATCH_BYTES];
} interpreter;

/* No block will be longer than `longest`. */
void interpreter_start(interpreter *vm, const bytecode *r, int64_t longest);

/* Points the interpreter at its inputs, one walk for each. */
void interpreter_bind(interpreter *vm, const walk *inputs);

/* Points it at the program's own inputs. */
void interpreter_bind_in_order(interpreter *vm, axis_order order);

/* Lifts the limit on a block's length, if nothing needs a slot. Every block must then be given a
 * contiguous place for its result. */
void interpreter_unbound_blocks(interpreter *vm);

/* Where the block that begins at `start` should end. */
int64_t interpreter_block_end(interpreter *vm, int64_t start, int64_t end);

/* Computes one block and returns its address: `to`, or if that is NULL, memory that stays valid
 * until the next call. */
const void *interpreter_run(interpreter *vm, int64_t start, int64_t count, void *to);

/* The same for a program with several outputs, which it leaves at `values`. Each place in `to` is
 * only an offer, or NULL. */
void interpreter_run_outputs(interpreter *vm, int64_t start, int64_t count, void *const *to);

/* The address of an input's run if that is contiguous; otherwise NULL. */
const void *interpreter_input_run(interpreter *vm, int input, int64_t start, int64_t count);

/* The same for the result, if the program only loads it. */
const void *interpreter_in_place(interpreter *vm, int64_t start, int64_t count);

/* Computes a run of any length. Returns `buffer`, or the input itself if it is that run already. */
const void *interpreter_read(interpreter *vm, int64_t start, int64_t count, void *buffer);
