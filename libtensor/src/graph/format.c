#include "graph/format.h"

void checksum_add(checksum *c, const uint64_t *words, size_t count) {
    uint64_t first = c->sums[0], second = c->sums[1];
    for (size_t i = 0; i < count; i++) second += first += words[i];
    *c = (checksum){{first, second}};
}

bool covers(const view *v, int64_t bytes) {
    return v->offset == 0 && (int64_t)view_bytes(v) == bytes && view_is_dense(v, view_order(v));
}

int32_t find_unfilled(graph *g, const command *c) {
    for (int i = 0; i < c->inputs.count; i++)
        if (c->inputs.at[i] && is_unfilled(g, c->inputs.at[i])) return buffer_of(c->inputs.at[i]);
    /* An epilogue's first input is what the command itself has just written. */
    for (int i = has_epilogue(c->kind, 1); c->program && i < c->program->input_count; i++)
        if (is_unfilled(g, &c->program->inputs[i])) return buffer_of(&c->program->inputs[i]);
    for (int i = 0; i < c->outputs.count; i++) {
        const view *v = c->outputs.at[i];
        if (!v || !is_unfilled(g, v)) continue;
        buffer *b = &g->buffers.at[buffer_of(v)];
        b->is_written = command_infos[c->kind].outputs == OVERWRITES && covers(v, b->high);
        if (!b->is_written) return buffer_of(v);
    }
    return NONE;
}
