/* For the few operations that only the CPU computes: operands go there, and results come back. */
#pragma once

#include "core/view.h"

enum { MOST_VISITORS = 4 };

typedef struct {
    device *home;
    view copies[MOST_VISITORS];
    int count;
} host_visit;

/* Points each operand that is on a GPU at a copy on the CPU. NULL ones are left for the operation
 * to refuse. visit_end() must follow, also after a failure. */
tft_status visit_begin(host_visit *visit, int count, tft_array *operands);

/* Takes the operation's status and results, which start as NULL, and hands those to `outs` on the
 * operands' device: all of them, or none. */
tft_status visit_end(host_visit *visit, tft_status status, int count, tft_array *results,
                     tft_array *const *outs);
