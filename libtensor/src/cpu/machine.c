#include "cpu/machine.h"

#include <string.h>

enum {
    LONG_ROW_BYTES = 256, /* from here up, a row is worth a block of its own instead of a copy */
    PREFETCH_BYTES = 1536,
};

static void *slot_address(machine *m, int value) {
    return m->scratch + m->routine->slot_of[value] * m->routine->slot_bytes;
}

void machine_start(machine *m, const routine *r, int64_t longest) {
    const program *p = r->program;
    m->routine = r;
    m->stream = false;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        m->values[value] = slot_address(m, value);
        m->moves[value] = in->kind == CONSTANT ? 0 : -1;
        if (in->kind == CONSTANT)
            mover(dtype_width(in->dtype))
                ->fill(m->values[value], &in->constant, (size_t)min64(r->block, longest));
    }
}

static bool has_long_rows(const walk *w) {
    int64_t bytes = w->dims[0] * w->width;
    return w->strides[0] == 0 ? bytes >= 2 * LONG_ROW_BYTES
                              : w->strides[0] == 1 && bytes >= LONG_ROW_BYTES;
}

void machine_bind(machine *m, const walk *inputs) {
    m->block = m->routine->block;
    m->periodic = false;
    for (int i = 0; i < m->routine->program->input_count; i++) {
        const walk *w = &inputs[i];
        m->inputs[i].cursor.walk = *w;
        m->inputs[i].held_from = NULL;
        cursor_rewind(&m->inputs[i].cursor);
        /* A lone chain needs only the start of a repeated element; a kernel needs a whole block. */
        bool repeats = w->strides[0] == 0 && has_long_rows(w);
        bool chained = m->routine->step_count == 1 && m->routine->link_count > 0 &&
                       m->routine->program->output_count == 1;
        m->moves[m->routine->value_of[i]] = repeats && chained ? 0 : -1;
        if (repeats && !chained && w->ndims > 1)
            m->block = min64(m->block, CHAIN_PASS_BYTES / w->width);
        /* With blocks of whole rows, a short repeated row looks the same in each. */
        if (w->ndims > 1 && w->strides[1] == 0 && !has_long_rows(w) && w->dims[0] <= m->block) {
            int64_t unit = 16 * w->dims[0] <= m->block ? 16 * w->dims[0] : w->dims[0];
            m->block -= m->block % unit;
            m->periodic = true;
        }
    }
}

void machine_bind_in_order(machine *m, axis_order order) {
    const program *p = m->routine->program;
    walk inputs[MAX_INPUTS];
    for (int i = 0; i < p->input_count; i++) walk_view(&inputs[i], &p->inputs[i], order);
    machine_bind(m, inputs);
}

void machine_unbound_blocks(machine *m) {
    const routine *r = m->routine;
    bool direct = r->slotless && (!m->stream || r->link_count > 0);
    for (int i = 0; i < r->program->input_count && r->step_count > 0; i++) {
        const walk *w = &m->inputs[i].cursor.walk;
        direct &= !m->moves[r->value_of[i]] ||
                  (w->strides[0] == 1 && (w->ndims == 1 || has_long_rows(w)));
    }
    if (direct) m->block = MAX_ELEMENTS;
}

int64_t machine_block_end(machine *m, int64_t start, int64_t end) {
    /* Blocks on a fixed grid keep to whole cache lines, and to one phase of a repeated row. */
    if (end - start > m->block)
        end = start + m->block - (m->stream || m->periodic ? start % m->block : 0);
    if (routine_only_loads(m->routine) && !m->stream) return end; /* it copies many rows at once */
    for (int i = 0; i < m->routine->program->input_count; i++) {
        cursor *c = &m->inputs[i].cursor;
        if (c->walk.ndims == 1 || !has_long_rows(&c->walk)) continue;
        cursor_seek(c, start);
        end = min64(end, c->row_end);
    }
    return end;
}

/* Whether the run repeats one element or one row, and the slot holds just that already. */
static bool note_repetition(machine_input *in, const char *from, int64_t start, int64_t count) {
    const cursor *c = &in->cursor;
    bool one_element = c->walk.strides[0] == 0 && start + count <= c->row_end;
    bool one_row =
        c->walk.strides[1] == 0 && start + count <= c->row_start + c->rows_left * c->walk.dims[0];
    int64_t phase = one_element ? -1 : start - c->row_start;
    bool repeats = one_element || one_row;
    if (repeats && in->held_from == from && in->held_phase == phase && in->held_count >= count)
        return true;
    in->held_from = repeats ? from : NULL;
    in->held_phase = phase;
    in->held_count = count;
    return false;
}

static void *fetch_input(machine *m, int input, int64_t start, int64_t count) {
    machine_input *in = &m->inputs[input];
    char *from = cursor_seek(&in->cursor, start);
    if (cursor_is_contiguous(&in->cursor, start + count)) {
        int64_t bytes = m->routine->prefetch ? count * in->cursor.walk.width : 0;
        for (int64_t i = 0; i < bytes; i += CACHE_LINE)
            __builtin_prefetch(from + PREFETCH_BYTES + i);
        return from;
    }
    int value = m->routine->value_of[input];
    void *slot = slot_address(m, value);
    if (!m->moves[value]) count = min64(count, CHAIN_PASS_BYTES / in->cursor.walk.width);
    if (!note_repetition(in, from, start, count)) cursor_gather(&in->cursor, slot, start, count);
    return slot;
}

static void run_step(machine *m, const step *s, size_t count, bool stream) {
    void **values = m->values;
    if (s->kernel) {
        s->kernel(values[s->result], values[s->args[0]], values[s->args[1]], values[s->args[2]],
                  count);
        return;
    }
    chain c = {m->routine->links + s->first_link, values, m->moves,
               stream ? values[s->result] : NULL};
    kernels.of[s->chain_dtype].run_chain(&c, count);
}

const void *machine_run(machine *m, int64_t start, int64_t count, void *to) {
    const routine *r = m->routine;
    if (routine_only_loads(r) && to && !m->stream) {
        cursor_gather(&m->inputs[0].cursor, to, start, count);
        return to;
    }
    if (routine_only_fills(r) && to && !m->stream) {
        mover(r->result_width)
            ->fill(to, &r->program->code[r->program->length - 1].constant, (size_t)count);
        return to;
    }
    for (int i = 0; i < r->program->input_count; i++)
        m->values[r->value_of[i]] = fetch_input(m, i, start, count);
    if (to && r->prefetch && !m->stream)
        for (int64_t i = 0; i < count * r->result_width; i += CACHE_LINE)
            __builtin_prefetch((char *)to + PREFETCH_BYTES + i, 1);
    int result = r->program->length - 1, last = r->step_count - 1;
    bool direct = to && last >= 0 && !(m->stream && r->steps[last].kernel);
    if (last >= 0) m->values[result] = direct ? to : slot_address(m, result);
    for (int i = 0; i <= last; i++)
        run_step(m, &r->steps[i], (size_t)count, i == last && direct && m->stream);
    if (direct || !to) return m->values[result];
    size_t bytes = (size_t)(count * r->result_width);
    if (m->stream)
        kernels.stream(to, m->values[result], bytes);
    else
        memmove(to, m->values[result], bytes);
    return to;
}

void machine_run_outputs(machine *m, int64_t start, int64_t count, void *const *to) {
    const routine *r = m->routine;
    const program *p = r->program;
    for (int i = 0; i < p->input_count; i++)
        m->values[r->value_of[i]] = fetch_input(m, i, start, count);
    for (int i = 0; i < p->output_count; i++)
        if (p->code[p->outputs[i]].kind >= CAST)
            m->values[p->outputs[i]] = to[i] ? to[i] : slot_address(m, p->outputs[i]);
    for (int i = 0; i < r->step_count; i++) run_step(m, &r->steps[i], (size_t)count, false);
}

const void *machine_input_run(machine *m, int input, int64_t start, int64_t count) {
    const char *from = cursor_seek(&m->inputs[input].cursor, start);
    return cursor_is_contiguous(&m->inputs[input].cursor, start + count) ? from : NULL;
}

const void *machine_in_place(machine *m, int64_t start, int64_t count) {
    return routine_only_loads(m->routine) ? machine_input_run(m, 0, start, count) : NULL;
}

const void *machine_read(machine *m, int64_t start, int64_t count, void *buffer) {
    const routine *r = m->routine;
    const void *in_place = machine_in_place(m, start, count);
    if (in_place) return in_place;
    if (routine_only_loads(r)) return machine_run(m, start, count, buffer);
    for (int64_t at = start, next; at < start + count; at = next) {
        next = machine_block_end(m, at, start + count);
        machine_run(m, at, next - at, (char *)buffer + (at - start) * r->result_width);
    }
    return buffer;
}
