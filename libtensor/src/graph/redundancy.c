/* Passes that remove work: copies, repeated commands, results that nobody reads, and what need not
 * be done in every run. */
#include <stdlib.h>
#include <string.h>

#include "command/fields.h"
#include "graph/usage.h"
#include "runtime/status.h"

/* ---- Buffers that hold what another does ---- */

typedef struct {
    usage *usage;
    operand *aliases; /* by buffer: where it is read instead. The buffer is one more than it is */
    hash_table seen;
    const node *wanted;
} merger;

/* A map that copies to the same layout, from memory that stays as it is for as long. */
static bool is_needless_copy(const usage *u, int32_t position) {
    const graph *g = u->graph;
    node *n = g->nodes.at[position];
    if (n->kind != COMMAND_MAP || n->length != 1 || n->load_count != 1 || n->output_count != 1)
        return false;
    operand to = n->operands[0], from = node_loads(n)[0];
    const view *layouts = g->layouts.at;
    return is_temporary(g, to.buffer) && sole_writer(u, to.buffer) == position &&
           view_same_strides(&layouts[to.layout], &layouts[from.layout]) &&
           from.offset % g->buffers.at[to.buffer].alignment == 0 &&
           !is_written_between(u, from, position, u->of[to.buffer].last_read + 1);
}

static bool has_own_outputs(const usage *u, int32_t position) {
    const node *n = u->graph->nodes.at[position];
    for (int k = 0; k < n->output_count; k++)
        if (n->operands[k].buffer != NONE && sole_writer(u, n->operands[k].buffer) != position)
            return false;
    return n->draw == NONE && !has_epilogue(n->kind, n->length);
}

/* The inputs, the loads and the code lie end to end. */
static size_t description_bytes(const node *n) {
    return (size_t)((const char *)n->parameters - (const char *)(n->operands + n->output_count));
}

/* By their fields, since the padding between those holds anything. */
static bool have_same_parameters(const node *a, const node *b) {
    uint64_t first[MAX_PARAMETER_WORDS], second[MAX_PARAMETER_WORDS];
    int count = parameters_to_words(first, a->kind, a->parameters);
    return count == parameters_to_words(second, b->kind, b->parameters) &&
           memcmp(first, second, (size_t)count * sizeof *first) == 0;
}

static bool does_the_same(const void *context, int32_t position) {
    const merger *m = context;
    const node *a = m->usage->graph->nodes.at[position], *b = m->wanted;
    bool same = memcmp(a, b, offsetof(node, values) + sizeof a->values) == 0 &&
                a->domain == b->domain && a->device == b->device &&
                memcmp(a->operands + a->output_count, b->operands + b->output_count,
                       description_bytes(a)) == 0 &&
                have_same_parameters(a, b);
    for (int k = 0; same && k < a->output_count; k++)
        same = a->operands[k].layout == b->operands[k].layout &&
               (a->operands[k].buffer == NONE) == (b->operands[k].buffer == NONE);
    return same;
}

static tft_status drop_if_repeated(merger *m, int32_t position) {
    usage *u = m->usage;
    const node *n = m->wanted = u->graph->nodes.at[position];
    hash_entry *found;
    uint64_t hash = hash_words((uint64_t)n->kind << 32 | (uint32_t)n->domain,
                               n->operands + n->output_count, description_bytes(n));
    TRY(hash_find(&found, &m->seen, hash, does_the_same, m));
    int32_t earlier = found->position - 1;
    bool repeats = earlier >= 0 && !is_disturbed_before(u, earlier, position);
    for (int k = 0; repeats && k < n->output_count; k++)
        repeats = n->operands[k].buffer == NONE || is_temporary(u->graph, n->operands[k].buffer);
    if (!repeats) {
        found->position = position + 1;
        return TFT_OK;
    }
    for (int k = 0; k < n->output_count; k++)
        if (n->operands[k].buffer != NONE)
            m->aliases[n->operands[k].buffer].buffer =
                u->graph->nodes.at[earlier]->operands[k].buffer + 1;
    return replace_node(u, position, NULL);
}

static tft_status merge_at(merger *m, int32_t position) {
    usage *u = m->usage;
    node *n = u->graph->nodes.at[position];
    for (operand *o = node_inputs(n); o < n->operands + operand_count(n); o++) {
        if (o->buffer == NONE || !m->aliases[o->buffer].buffer) continue;
        o->offset += m->aliases[o->buffer].offset;
        o->buffer = m->aliases[o->buffer].buffer - 1;
    }
    if (is_needless_copy(u, position)) {
        operand from = node_loads(n)[0];
        m->aliases[n->operands[0].buffer] = (operand){from.buffer + 1, .offset = from.offset};
        return replace_node(u, position, NULL);
    }
    return has_own_outputs(u, position) ? drop_if_repeated(m, position) : TFT_OK;
}

tft_status merge_equal_buffers(usage *u) {
    merger m = {u};
    tft_status status = allocate_zeros(&m.aliases, u->graph->buffers.count, sizeof *m.aliases);
    for (int32_t i = 0; i < u->graph->nodes.count && status == TFT_OK; i++)
        status = merge_at(&m, i);
    free(m.aliases);
    free(m.seen.entries);
    return status;
}

/* ---- Dead nodes ---- */

/* One without outputs is there for its status. */
static bool is_dead(const usage *u, const node *n) {
    int own_reads = command_infos[n->kind].outputs == UPDATES;
    for (int k = 0; k < n->output_count; k++) {
        int32_t b = n->operands[k].buffer;
        if (b != NONE && (!is_temporary(u->graph, b) || u->of[b].reads > own_reads)) return false;
    }
    return n->output_count > 0;
}

tft_status remove_dead_nodes(usage *u) {
    for (int32_t i = u->graph->nodes.count - 1; i >= 0; i--)
        if (is_dead(u, u->graph->nodes.at[i])) TRY(replace_node(u, i, NULL));
    return TFT_OK;
}

/* ---- Work on weights and constants ---- */

/* Products stay, since what looks like their weights may be data that is written before each run.
 * Keeping a result must not take much more room than its sources do. */
static bool is_worth_hoisting(const usage *u, int32_t position) {
    enum { ALWAYS_KEPT_BYTES = 1 << 20 };
    const graph *g = u->graph;
    const node *n = g->nodes.at[position];
    int64_t read = 0, written = 0;
    if (n->kind != COMMAND_MAP && n->kind != COMMAND_RANGE && n->kind != COMMAND_REDUCE &&
        (n->kind != COMMAND_MEMCPY || !g->buffers.at[n->operands[0].buffer].device))
        return false;
    for (int k = 0; k < operand_count(n); k++) {
        int32_t b = n->operands[k].buffer;
        bool is_output = k < n->output_count;
        if (is_output ? !is_temporary(g, b) || sole_writer(u, b) != position : !is_fixed(g, b))
            return false;
        *(is_output ? &written : &read) +=
            view_distinct_bytes(&g->layouts.at[n->operands[k].layout]);
    }
    for (int i = 0; i < n->length; i++)
        if (is_variable(&n->code[i])) return false;
    return written <= max64(read, ALWAYS_KEPT_BYTES);
}

tft_status hoist_fixed_nodes(usage *u) {
    graph *g = u->graph;
    for (int32_t i = 0; i < g->nodes.count; i++) {
        node *n = g->nodes.at[i];
        n->is_hoisted = is_worth_hoisting(u, i);
        for (int k = 0; n->is_hoisted && k < n->output_count; k++)
            g->buffers.at[n->operands[k].buffer].role = BUFFER_DERIVED;
    }
    return TFT_OK;
}
