#include "graph/capture.h"

#include <stdlib.h>
#include <string.h>

#include "command/rewriting.h"
#include "core/overlap.h"
#include "core/recorder.h"
#include "fusion/acquire.h"
#include "graph/plan.h"
#include "runtime/status.h"

/* Storage that is born in the capture keeps the number of its buffer itself, and is not held. */
typedef struct {
    recorder recorder; /* first, so that its address is the capture's */
    graph *graph;
    hash_table older; /* the buffers of all other storage, by its address */
    void (*on_give_up)(const char *reason);
    const char *reason; /* why it gave up, if it has */
    tft_status status;  /* and as what that is reported */
    bool is_busy, has_drawn;
    random_stream drawn; /* the last draw, which the next command that starts with it uses */
} capture;

static capture *innermost(void) { return (capture *)innermost_recorder(); }

static void give_up(recorder *self, const char *reason) {
    capture *c = (capture *)self;
    if (c->reason) return;
    c->reason = reason;
    self->pauses++;
    if (c->on_give_up) c->on_give_up(reason);
}

static bool is_born(const capture *c, const storage *s) {
    return s->birth == c->recorder.birth && !s->borrowed;
}

/* Borrowed during the capture from an owner that nobody else has, so it is as good as a constant.
 */
static bool is_private(const capture *c, const storage *s) {
    return s->birth == c->recorder.birth && s->borrowed && !storage_is_shared(s);
}

/* ---- Buffers ---- */

typedef struct {
    const graph *graph;
    const storage *wanted;
} storage_search;

static bool is_buffer_of(const void *context, int32_t position) {
    const storage_search *s = context;
    return s->graph->buffers.at[position].storage == s->wanted;
}

static tft_status older_buffer(int32_t *out, capture *c, storage *s) {
    hash_entry *found;
    TRY(hash_find(&found, &c->older, hash_words(0, &s, sizeof s), is_buffer_of,
                  &(storage_search){c->graph, s}));
    if (!found->position) {
        storage_retain(s);
        buffer b = {BUFFER_EXTERNAL, .varies = !is_private(c, s), .device = s->device,
                    .storage = s};
        TRY(graph_add_buffer(out, c->graph, b));
        found->position = *out + 1;
    }
    *out = found->position - 1;
    return TFT_OK;
}

static tft_status constant_buffer(int32_t *out, graph *g, const char *data, size_t bytes) {
    storage *copy;
    TRY(storage_allocate(&copy, bytes, NULL));
    if (bytes > 0) memcpy(copy->data, data, bytes);
    return graph_add_buffer(out, g, (buffer){BUFFER_CONSTANT, .storage = copy});
}

/* What the host put into storage becomes a copy from a constant, which passes remove as a rule. */
static tft_status start_from_content(graph *g, int32_t target, const storage *s) {
    int32_t content;
    view to, from;
    program p;
    TRY(constant_buffer(&content, g, s->data, s->bytes));
    view_dense(&to, &(shape){1, {(tft_dim_t)s->bytes}}, TFT_U8, ROW_MAJOR);
    from = to;
    to.storage = buffer_token(target);
    from.storage = buffer_token(content);
    program_of_copy(&p, &from, TFT_U8);
    return graph_append(g, &(command){COMMAND_MAP, NULL, VIEWS(&to), .program = &p});
}

static tft_status born_buffer(int32_t *out, capture *c, storage *s, bool is_read) {
    if (!s->recorded_as) {
        TRY(graph_add_buffer(out, c->graph, (buffer){BUFFER_TEMPORARY, .device = s->device}));
        s->recorded_as = *out + 1;
        if ((is_read || s->adopted) && !s->device && s->bytes > 0)
            TRY(start_from_content(c->graph, *out, s));
    }
    *out = s->recorded_as - 1;
    return TFT_OK;
}

/* Gives the view a token in place of its storage. */
static tft_status translate(view *v, capture *c, bool is_read) {
    int32_t number;
    storage *s = v->storage;
    if (s->is_transient) {
        byte_range range = view_byte_range(v);
        TRY(constant_buffer(&number, c->graph, s->data + range.low,
                            (size_t)(range.high - range.low)));
        v->offset -= range.low;
    } else {
        TRY(is_born(c, s) ? born_buffer(&number, c, s, is_read) : older_buffer(&number, c, s));
    }
    v->storage = buffer_token(number);
    return TFT_OK;
}

/* ---- Commands ---- */

static bool varies(const capture *c, const storage *s) {
    if (!is_born(c, s)) return !s->is_transient && !is_private(c, s);
    return s->recorded_as && c->graph->buffers.at[s->recorded_as - 1].varies;
}

static const char *const READS_VALUES = "it reads a tensor's values";

static void on_inspect(recorder *self, const view *values) {
    if (varies((capture *)self, values->storage)) give_up(self, READS_VALUES);
}

static void on_draw(recorder *self, uint64_t key, uint64_t draw) {
    capture *c = (capture *)self;
    c->drawn = (random_stream){key, draw};
    c->has_drawn = true;
    c->graph->draw_count++;
}

static bool uses_draw(const capture *c, const command *given) {
    return c->has_drawn && command_infos[given->kind].parameter_bytes >= sizeof c->drawn &&
           memcmp(given->parameters, &c->drawn, sizeof c->drawn) == 0;
}

/* Copies the command into `u`, as a map if it is only a quicker kind of one. */
static void copy_command(unpacked *u, const command *given) {
    command c = *given;
    if (c.kind == COMMAND_TINY_MAP || c.kind == COMMAND_ZERO ||
        (c.kind == COMMAND_MEMCPY && !c.device))
        c = command_as_map(&u->program, given);
    else if (c.program)
        program_copy(&u->program, c.program);
    int outputs = c.outputs.count;
    for (int i = 0; i < outputs + c.inputs.count; i++) {
        const view *v = i < outputs ? c.outputs.at[i] : c.inputs.at[i - outputs];
        u->listed[i] = v ? &u->views[i] : NULL;
        if (v) u->views[i] = *v;
    }
    u->command = c;
    u->command.outputs.at = u->listed;
    u->command.inputs.at = u->listed + outputs;
    u->command.program = c.program ? &u->program : NULL;
}

static const char *obstacle_in(const capture *c, const storage *s, bool is_written) {
    if (s->birth > c->recorder.birth) return "it uses a tensor that another thread made meanwhile";
    if (is_written && s->borrowed && s->birth == c->recorder.birth)
        return "it writes to memory that it borrowed meanwhile";
    return NULL;
}

static tft_status record(capture *c, const command *given) {
    unpacked u;
    copy_command(&u, given);
    const program *p = u.command.program;
    int outputs = u.command.outputs.count, listed = outputs + u.command.inputs.count;
    bool draws = uses_draw(c, given), is_varying = draws;
    for (int i = 0; p && i < p->length; i++) {
        if (!is_variable(&p->code[i])) continue;
        is_varying = true;
        c->graph->number_count =
            (int32_t)max64(c->graph->number_count, variable_slot(&p->code[i]) + 1);
    }
    /* Inputs first, since they tell whether storage had content. */
    for (int i = listed + (p ? p->input_count : 0) - 1; i >= 0; i--) {
        if (i < listed && !u.listed[i]) continue;
        view *v = unpacked_view(&u, i);
        const char *obstacle = obstacle_in(c, v->storage, i < outputs);
        if (obstacle) give_up(&c->recorder, obstacle);
        bool is_product = i == listed && has_epilogue(given->kind, p->length);
        if (i < outputs && v->storage->is_transient) {
            if (is_varying) give_up(&c->recorder, READS_VALUES);
            return TFT_OK;
        }
        TRY(translate(v, c, i >= outputs && !is_product));
        buffer *b = &c->graph->buffers.at[buffer_of(v)];
        if (i < outputs) b->varies |= is_varying;
        is_varying |= b->varies && i >= outputs;
    }
    if (given->kind == COMMAND_ZERO && view_size(&u.views[0]) == 0) return TFT_OK;
    TRY(graph_append(c->graph, &u.command));
    if (draws) c->graph->nodes.at[c->graph->nodes.count - 1]->draw = c->graph->draw_count - 1;
    c->has_drawn &= !draws;
    return TFT_OK;
}

static bool reads_only_constants(const capture *c, const command *given) {
    for (int i = 0; i < given->inputs.count; i++)
        if (given->inputs.at[i] && varies(c, given->inputs.at[i]->storage)) return false;
    return !given->device;
}

/* In place of a command that has allocated them, and would always give the same. */
static tft_status record_results(capture *c, const command *given) {
    for (int i = 0; i < given->outputs.count; i++) {
        if (!given->outputs.at[i] || !given->outputs.at[i]->storage) continue;
        view v = *given->outputs.at[i];
        TRY(translate(&v, c, true));
    }
    return TFT_OK;
}

static void on_command(recorder *self, const command *given) {
    capture *c = (capture *)self;
    bool allocates = command_infos[given->kind].outputs == ALLOCATES;
    if (allocates && !reads_only_constants(c, given))
        give_up(self, "the shape of a result depends on a tensor's values");
    const storage *first =
        given->outputs.count > 0 && given->outputs.at[0] ? given->outputs.at[0]->storage : NULL;
    if (first && first->pending && !is_born(c, first)) { /* work that was asked for before */
        if (self->outer && first->birth == self->outer->birth)
            give_up(self, "its backward pass writes to a tensor that it saved");
        return;
    }
    if (c->graph->nodes.count >= MAX_NODES) give_up(self, "it has more than 2**21 commands");
    if (c->reason) return;
    failure earlier = save_failure();
    bool was_busy = c->is_busy; /* a shortage of memory computes pending results */
    c->is_busy = true;
    if (was_busy || (allocates ? record_results : record)(c, given) != TFT_OK) {
        if (!c->reason) c->status = TFT_ERR_MEMORY;
        give_up(self, "there was no memory to record it");
        restore_failure(&earlier);
    }
    c->is_busy = was_busy;
}

/* ---- Beginning and ending ---- */

tft_status capture_begin(void (*on_give_up)(const char *reason)) {
    capture *c;
    TRY(allocate_zeros(&c, 1, sizeof *c));
    *c = (capture){{on_command, on_inspect, on_draw, give_up},
                   .on_give_up = on_give_up,
                   .status = TFT_ERR_ARGUMENT};
    tft_status status = graph_create(&c->graph);
    if (status == TFT_OK)
        recorder_push(&c->recorder);
    else
        free(c);
    return status;
}

void capture_cancel(void) {
    capture *c = innermost();
    if (!c) return;
    recorder_pop();
    tft_graph_release(c->graph);
    free(c->older.entries);
    free(c);
}

int32_t capture_list_older(view *out, int32_t capacity) {
    graph *g = innermost()->graph;
    int32_t count = 0;
    graph_measure(g);
    for (const buffer *b = g->buffers.at; b < LIST_END(g->buffers); b++) {
        if (b->role != BUFFER_EXTERNAL || b->low == b->high) continue;
        if (count++ >= capacity) continue;
        view_dense(out, &(shape){1, {b->high - b->low}}, TFT_U8, ROW_MAJOR);
        out->storage = b->storage;
        out++->offset = b->low;
    }
    return count;
}

static tft_status unrepeatable(tft_status status, const char *reason) {
    return FAIL(status, "the work cannot be replayed, since %s", reason);
}

static tft_status add_output(capture *c, const view *given) {
    view v = *given;
    graph *g = c->graph;
    const char *obstacle = obstacle_in(c, given->storage, false);
    if (obstacle) return unrepeatable(TFT_ERR_ARGUMENT, obstacle);
    TRY(acquire(given, READ));
    if (given->storage->borrowed && given->storage->birth == c->recorder.birth)
        return unrepeatable(TFT_ERR_ARGUMENT, "it returns memory that it borrowed meanwhile");
    TRY(translate(&v, c, true));
    buffer *b = &g->buffers.at[buffer_of(&v)];
    if (b->role == BUFFER_TEMPORARY) b->role = BUFFER_RESULT;
    TRY(LIST_RESERVE(g->outputs, 1));
    TRY(graph_operand(&g->outputs.at[g->outputs.count], g, &v));
    TRY(LIST_RESERVE(g->read_only, 1));
    g->read_only.at[g->read_only.count++] = given->read_only;
    g->outputs.count++;
    return TFT_OK;
}

static tft_status add_input(capture *c, const view *given) {
    view v = *given;
    graph *g = c->graph;
    if (given->storage->birth == c->recorder.birth)
        return FAIL(TFT_ERR_ARGUMENT, "input %d was made during the capture", g->inputs.count);
    TRY(translate(&v, c, true));
    TRY(LIST_RESERVE(g->inputs, 1));
    TRY(graph_operand(&g->inputs.at[g->inputs.count], g, &v));
    g->inputs.count++;
    return TFT_OK;
}

/* An external buffer becomes an input's if nothing reaches it but through the inputs. */
static void unbind_inputs(graph *g, const bool *is_pinned) {
    for (int32_t i = 0; i < g->inputs.count; i++) {
        buffer *b = &g->buffers.at[g->inputs.at[i].buffer];
        byte_range reach = {INT64_MAX, INT64_MIN};
        bool is_free = b->role == BUFFER_EXTERNAL;
        for (int32_t j = 0; is_free && j < g->inputs.count; j++) {
            if (g->inputs.at[j].buffer != g->inputs.at[i].buffer) continue;
            view v = operand_view(g, g->inputs.at[j]);
            byte_range own = view_byte_range(&v);
            reach = (byte_range){min64(reach.low, own.low), max64(reach.high, own.high)};
            is_free = !(is_pinned && is_pinned[j]);
        }
        if (!is_free || (b->low < b->high && (b->low < reach.low || b->high > reach.high)))
            continue;
        b->role = BUFFER_INPUT;
        storage_release(b->storage);
        b->storage = NULL;
    }
}

static bool has_hidden_overlap(const graph *g) {
    const buffer *end = LIST_END(g->buffers);
    for (const buffer *a = g->buffers.at; a < end; a++) {
        if (a->role != BUFFER_EXTERNAL || !a->storage->borrowed) continue;
        for (const buffer *b = g->buffers.at; b < end; b++)
            if (b != a && b->role == BUFFER_EXTERNAL &&
                buffers_clash(a, &(binding){a->storage}, b, &(binding){b->storage}))
                return true;
    }
    return false;
}

static tft_status finish(capture *c, int ninputs, const tft_array *inputs, const bool *is_pinned,
                         int noutputs, const tft_array *outputs) {
    graph *g = c->graph;
    if (c->reason) return unrepeatable(c->status, c->reason);
    c->recorder.pauses++;
    TRY(check_arrays("inputs", ninputs, inputs));
    TRY(check_arrays("outputs", noutputs, outputs));
    for (int i = 0; i < noutputs; i++) TRY(add_output(c, outputs[i]));
    for (int i = 0; i < ninputs; i++) TRY(add_input(c, inputs[i]));
    graph_measure(g);
    if (has_hidden_overlap(g))
        return unrepeatable(TFT_ERR_ARGUMENT, "it writes to memory that was borrowed twice");
    unbind_inputs(g, is_pinned);
    TRY(graph_optimise(g));
    return graph_plan(g, false);
}

tft_status capture_end(graph **out, int ninputs, const tft_array *inputs, const bool *is_pinned,
                       int noutputs, const tft_array *outputs) {
    capture *c = innermost();
    if (!c) return FAIL(TFT_ERR_ARGUMENT, "no tft_capture_begin() is open on this thread");
    tft_status status = out ? finish(c, ninputs, inputs, is_pinned, noutputs, outputs)
                            : FAIL(TFT_ERR_ARGUMENT, "out is null");
    if (status == TFT_OK) {
        *out = c->graph;
        c->graph = NULL;
    }
    capture_cancel();
    return status;
}

tft_status tft_capture_begin(void) { return named("capture_begin", capture_begin(NULL)); }

tft_status tft_capture_end(tft_graph *out, int ninputs, const tft_array *inputs, int noutputs,
                           const tft_array *outputs) {
    return named("capture_end", capture_end(out, ninputs, inputs, NULL, noutputs, outputs));
}
