/* What tftensor.compile needs beyond the public calls. */
#include <stdlib.h>
#include <string.h>

#include "binding/python.h"
#include "core/handle.h"
#include "core/recorder.h"
#include "graph/capture.h"
#include "graph/plan.h"
#include "graph/run.h"
#include "ops/requirements.h"
#include "runtime/status.h"

/* ---- Capturing ---- */

PRIVATE(int tft_private_capture_depth(void)) {
    int depth = 0;
    for (const recorder *r = innermost_recorder(); r; r = r->outer) depth++;
    return depth;
}

PRIVATE(tft_status tft_private_capture_begin(void (*on_give_up)(const char *reason))) {
    return named("compile", capture_begin(on_give_up));
}

/* Cancels any captures above that depth. It can be repeated, if an interrupt leaves it in doubt. */
PRIVATE(void tft_private_capture_unwind(int depth)) {
    while (tft_private_capture_depth() > depth) capture_cancel();
}

/* Storage that is made during a pause counts as older than the capture. */
PRIVATE(void tft_private_capture_pause(int change)) { innermost_recorder()->pauses += change; }

PRIVATE(void tft_private_capture_give_up(void)) { give_up_recording("of its Python code"); }

PRIVATE(tft_status tft_private_capture_end(tft_graph *out, int ninputs, const tft_array *inputs,
                                           const bool *is_pinned, int noutputs,
                                           const tft_array *outputs)) {
    return capture_end(out, ninputs, inputs, is_pinned, noutputs, outputs);
}

PRIVATE(int tft_private_capture_count_older(void)) { return capture_list_older(NULL, 0); }

/* Here and below, `outs` are the addresses of null handles, which own what they are given. */
PRIVATE(tft_status tft_private_capture_list_older(int count, tft_array *const *outs)) {
    view *views;
    TRY(allocate_zeros(&views, count, sizeof *views));
    capture_list_older(views, count);
    tft_status status = TFT_OK;
    for (int i = 0; i < count && status == TFT_OK; i++) status = handle_share(outs[i], &views[i]);
    free(views);
    return status;
}

PRIVATE(tft_status tft_private_require(tft_array flags, const char *message)) {
    return require_all(flags, TFT_ERR_ARGUMENT, message);
}

/* ---- Guards ---- */

enum { BY_ITEM, BY_ATTRIBUTE, IN_PLAIN_DICT };

/* The item or attribute `key` of `owner` is `expected`, or is absent if that is 0. Without a key,
 * that is the owner's length. */
typedef struct {
    void *owner, *key;
    intptr_t access, expected;
} guard;

/* Only its address is of use, since no reference is kept. */
static void *value_of(const guard *g) {
    if (g->access == IN_PLAIN_DICT) return python.look_up(g->owner, g->key);
    void *value = (g->access == BY_ITEM ? python.get_item : python.get_attribute)(g->owner, g->key);
    python.drop_reference(value);
    return value;
}

/* With the GIL. The position of the first guard that does not hold, or -1. */
PRIVATE(int tft_private_check_guards(const guard *guards, int count)) {
    for (int i = 0; i < count; i++) {
        const guard *g = &guards[i];
        intptr_t found = g->key ? (intptr_t)value_of(g) : python.length(g->owner);
        if (found == (g->key ? 0 : -1)) python.clear_error();
        if (found != g->expected) return i;
    }
    return -1;
}

/* ---- Replaying ---- */

typedef struct {
    tft_graph graph;
    const guard *guards;
    intptr_t guard_count;
    tft_array inputs[]; /* and then the addresses for the outputs, and the numbers as doubles */
} replay_request;

enum { DOES_NOT_FIT = -1, GUARD_FAILS = -2 };

static bool has_captured_shapes(const graph *g, const tft_array *inputs) {
    for (int32_t i = 0; i < g->inputs.count; i++)
        if (!shape_equal(&inputs[i]->shape, &g->layouts.at[g->inputs.at[i].layout].shape))
            return false;
    return true;
}

static int replay(graph *g, const tft_array *inputs) {
    enum { FEW = 16 };
    tft_array *const *outs = (tft_array *const *)(inputs + g->inputs.count);
    tft_array few[FEW], *made = few;
    bool fits;
    if (g->outputs.count > FEW) TRY(allocate_zeros(&made, g->outputs.count, sizeof *made));
    tft_status status =
        graph_replay(&fits, made, g, inputs, (const double *)(outs + g->outputs.count));
    for (int32_t i = 0; status == TFT_OK && fits && i < g->outputs.count; i++) *outs[i] = made[i];
    if (made != few) free(made);
    return status == TFT_OK && !fits ? DOES_NOT_FIT : (int)named("compiled", status);
}

/* With the GIL, which it gives up for the run. It gives a status, or why nothing has run. */
PRIVATE(int tft_private_replay(const replay_request *r)) {
    if (!has_captured_shapes(r->graph, r->inputs)) return DOES_NOT_FIT;
    if (tft_private_check_guards(r->guards, (int)r->guard_count) >= 0) return GUARD_FAILS;
    void *thread = python.pause();
    int outcome = replay(r->graph, r->inputs);
    python.resume(thread);
    return outcome;
}

/* The same for a graph that gives one output and writes nothing else. The request ends with the
 * inputs. Whatever goes wrong gives NULL, so that the call above can be left to say why. */
PRIVATE(tft_array tft_private_replay_plain(const replay_request *r)) {
    tft_array out = NULL;
    bool fits;
    if (!has_captured_shapes(r->graph, r->inputs) ||
        tft_private_check_guards(r->guards, (int)r->guard_count) >= 0)
        return NULL;
    void *thread = python.pause();
    graph_replay(&fits, &out, r->graph, r->inputs, NULL);
    python.resume(thread);
    return out;
}

PRIVATE(tft_status tft_private_graph_run(tft_array *const *outs, int noutputs, tft_graph g,
                                         int ninputs, const tft_array *inputs)) {
    tft_array *made;
    TRY(allocate_zeros(&made, noutputs, sizeof *made));
    tft_status status = tft_graph_run(made, noutputs, g, ninputs, inputs);
    for (int i = 0; status == TFT_OK && i < noutputs; i++) *outs[i] = made[i];
    free(made);
    return status;
}

/* ---- Facts about a graph ---- */

typedef struct {
    int64_t writes, draws, numbers;
    int64_t kept_bytes; /* about what its folded and packed weights take */
} graph_facts;

PRIVATE(void tft_private_graph_facts(graph_facts *out, tft_graph g)) {
    const plan *p = g->plan;
    *out = (graph_facts){p->is_written, g->draw_count, g->number_count};
    for (int32_t i = 0; i < p->bases.count; i++)
        if (p->bases.at[i].is_kept) out->kept_bytes += p->bases.at[i].bytes;
    for (int32_t i = 0; i < p->packed.count; i++)
        out->kept_bytes += g->buffers.at[p->packed.at[i]].high - g->buffers.at[p->packed.at[i]].low;
}

/* It changes whenever a weight or one of these inputs is written. */
PRIVATE(uint64_t tft_private_graph_version(tft_graph g, const tft_array *inputs)) {
    uint64_t sum = graph_weights_version(g);
    for (int32_t i = 0; i < g->inputs.count; i++) sum += storage_version(inputs[i]->storage);
    return sum;
}
