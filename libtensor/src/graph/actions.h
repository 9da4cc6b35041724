/* For a few elements, planning a command takes longer than running it. So it is planned once, down
 * to the calls of kernels, which give the same values as ever. */
#pragma once

#include "core/scalar.h"
#include "kernels/kernels.h"

/* An offset in bytes, and above it a base. Offsets may be negative, so they count from the middle.
 */
typedef uint64_t place;
enum { PLACE_OFFSET_BITS = 40 };
#define MOST_PLACE_OFFSET ((int64_t)1 << (PLACE_OFFSET_BITS - 1))

static inline place place_in(int64_t base_number, int64_t offset) {
    return (uint64_t)base_number << PLACE_OFFSET_BITS | (uint64_t)(offset + MOST_PLACE_OFFSET);
}

typedef enum {
    RUN_NODE,    /* the command of nodes[count] */
    RUN_KERNEL,  /* on `count` elements */
    RUN_FILL,    /* with the element at `source` */
    RUN_SET,     /* with the constant */
    RUN_COPY,    /* of a rectangle */
    RUN_REDUCE,  /* rows x count x inner values, along the middle axis */
    RUN_PRODUCT, /* rows x count, by a b whose rows are whole vectors at the start of the scratch */
} action_kind;

/* The first bases are a run's scratch memory, and its numbers. */
enum { SCRATCH_BASE, NUMBERS_BASE, FIRST_BOUND_BASE };

typedef struct {
    uint8_t kind, width;
    uint16_t rows;
    int32_t count;
    place to;
    union {
        struct {
            map_kernel kernel;
            place from[3];
        };
        struct {
            place source;
            int32_t steps[4]; /* of the target's rows and columns, and then of the source's */
        };
        cell constant;
        struct {
            const reduce_kernels *kernels;
            place values;
            int32_t inner, total_width;
        } reduction;
        struct {
            place a, addend; /* which is 0 if there is none */
            int32_t a_row, a_step, addend_row, columns;
        } product;
    };
} action;

/* Does all actions from `a` on up to the next RUN_NODE or the end, which it returns. */
const action *run_actions(const action *a, const action *end, char *const *addresses);
