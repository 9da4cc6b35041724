/* What the parts of the fuzz target for .tftg files share. */
#pragma once

#include "../fuzz.h"
#include "graph/format.h"

/* Work above these is skipped, so that any input which is slow or greedy has broken its estimate.
 */
enum { MOST_OPERATIONS = 1 << 18, MOST_BYTES = 1 << 20 };

enum { MOST_OPERANDS = 2 * MAX_LISTED_VIEWS + MAX_INPUTS };

/* Each input seeds it anew. */
extern uint64_t random_state;

static inline int64_t below(int64_t count) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(random_state >> 24) % count;
}

/* A number near this one, a small one, or one at the edge of some type. */
uint64_t other_number(uint64_t number);

static inline int view_count(const command *c) {
    return c->outputs.count + c->inputs.count + (c->program ? c->program->input_count : 0);
}

/* NULL if it is absent. */
static inline view *view_at(unpacked *u, int k) {
    bool is_listed = k < u->command.outputs.count + u->command.inputs.count;
    return is_listed && !u->listed[k] ? NULL : unpacked_view(u, k);
}

/* Changes shapes, strides, dtypes or parameters, mostly in ways that keep them consistent. False
 * if a file could not say the result. */
bool vary(unpacked *u, void *parameters);

/* While this is set, each command that is submitted is also tried in isolation. */
extern bool is_isolating;
