/* What graph_plan() adds to a graph. A run has a binding for each base: the memory of an input, a
 * weight, a result or an arena. */
#pragma once

#include "graph/graph.h"

typedef struct {
    storage *storage;
    int64_t offset; /* to add to those of operands */
} binding;

/* The first bases are a run's scratch memory, and its numbers. */
enum { SCRATCH_BASE, NUMBERS_BASE, FIRST_BOUND_BASE };
enum { SHORT_SCRATCH_BYTES = 32 << 10 };

/* A number that a run was given, as a short map reads it. */
typedef struct {
    double f64;
    float f32;
} given_number;

typedef struct {
    int32_t buffer; /* or NONE for an arena */
    bool is_kept;   /* whether an arena holds derived buffers, and lasts */
    device *device;
    int64_t bytes;
    storage *kept;
} base;

/* An offset in bytes, and above it a base. */
typedef uint64_t place;
enum { PLACE_OFFSET_BITS = 40 };

typedef enum {
    RUN_NODE,   /* the command of nodes[count] */
    RUN_KERNEL, /* on `count` elements */
    RUN_FILL,   /* with the element at from[0] */
    RUN_SET,    /* with the constant */
    RUN_COPY,   /* of a rectangle */
} action_kind;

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
    };
} action;

/* A buffer whose values something was made from, and kept. */
typedef struct {
    int32_t buffer;
    uint64_t version; /* of an external one's storage, when that was done */
} source;

typedef struct plan {
    LIST(base) bases;
    LIST(action) actions; /* all that is not hoisted */
    LIST(int32_t) hoisted;
    LIST(int32_t) packed; /* the buffer of each memo's weight */
    LIST(source) sources;
    int64_t command_count, working_bytes;
    int64_t weight_bytes; /* of those buffers that have memos */
    bool checks_values, is_written;

    /* Runs hold the lock for reading. It guards the rest, and the derived buffers. */
    pthread_rwlock_t lock;
    bool is_fresh;     /* whether the derived buffers were made from the sources' versions */
    bool is_settling;  /* whether any buffer `has_changed` */
    bool *has_changed; /* by buffer, since the run before. Its weights are not packed meanwhile */
    command_memo *memos;
} plan;

/* NULL is fine. */
void plan_release(plan *p);

/* Gives each temporary and derived buffer its place in an arena. */
tft_status plan_arenas(graph *g);

/* Adds actions that do the node's work without planning, if it is a short map. */
tft_status plan_short_map(bool *is_short, const graph *g, const node *n);

/* Does all actions from `a` on up to the next RUN_NODE or the end, which it returns. */
const action *run_short_maps(const action *a, const action *end, char *const *addresses);

/* Whether one of the two is written, and they may have bytes in common. */
bool buffers_clash(const buffer *a, const binding *at, const buffer *b, const binding *other);

tft_status check_arrays(const char *name, int count, const tft_array *arrays);
