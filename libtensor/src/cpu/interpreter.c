#include "cpu/interpreter.h"

#include <string.h>

enum {
    LONG_ROW_BYTES = 256, /* from here up, a row is worth a block of its own instead of a copy */
    PREFETCH_BYTES = 1536,
};

static void *slot_address(interpreter *vm, int value) {
    return vm->scratch + vm->bytecode->slot_of[value] * vm->bytecode->slot_bytes;
}

void interpreter_start(interpreter *vm, const bytecode *r, int64_t longest) {
    const program *p = r->program;
    vm->bytecode = r;
    vm->stream = false;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        vm->values[value] = slot_address(vm, value);
        vm->moves[value] = in->kind == CONSTANT ? 0 : -1;
        if (in->kind == CONSTANT)
            mover(dtype_width(in->dtype))
                ->fill(vm->values[value], &in->constant, (size_t)min64(r->block, longest));
    }
}

static bool has_long_rows(const walk *w) {
    int64_t bytes = w->dims[0] * w->width;
    return w->strides[0] == 0 ? bytes >= 2 * LONG_ROW_BYTES
                              : w->strides[0] == 1 && bytes >= LONG_ROW_BYTES;
}

void interpreter_bind(interpreter *vm, const walk *inputs) {
    vm->block = vm->bytecode->block;
    vm->periodic = false;
    for (int i = 0; i < vm->bytecode->program->input_count; i++) {
        const walk *w = &inputs[i];
        vm->inputs[i].cursor.walk = *w;
        vm->inputs[i].held_from = NULL;
        cursor_rewind(&vm->inputs[i].cursor);
        /* A lone chain needs only the start of a repeated element; a kernel needs a whole block. */
        bool repeats = w->strides[0] == 0 && has_long_rows(w);
        bool chained = vm->bytecode->step_count == 1 && vm->bytecode->link_count > 0 &&
                       vm->bytecode->program->output_count == 1;
        vm->moves[vm->bytecode->value_of[i]] = repeats && chained ? 0 : -1;
        if (repeats && !chained && w->ndims > 1 && w->dims[0] > vm->bytecode->block)
            vm->block = min64(vm->block, CHAIN_PASS_BYTES / w->width);
        /* With blocks of whole rows, a short repeated row looks the same in each. */
        if (w->ndims > 1 && w->strides[1] == 0 && !has_long_rows(w) && w->dims[0] <= vm->block) {
            int64_t unit = 16 * w->dims[0] <= vm->block ? 16 * w->dims[0] : w->dims[0];
            vm->block -= vm->block % unit;
            vm->periodic = true;
        }
    }
}

void interpreter_bind_in_order(interpreter *vm, axis_order order) {
    const program *p = vm->bytecode->program;
    walk inputs[MAX_INPUTS];
    for (int i = 0; i < p->input_count; i++) walk_view(&inputs[i], &p->inputs[i], order);
    interpreter_bind(vm, inputs);
}

void interpreter_unbound_blocks(interpreter *vm) {
    const bytecode *r = vm->bytecode;
    bool direct = r->slotless && (!vm->stream || r->link_count > 0);
    for (int i = 0; i < r->program->input_count && r->step_count > 0; i++) {
        const walk *w = &vm->inputs[i].cursor.walk;
        direct &= !vm->moves[r->value_of[i]] ||
                  (w->strides[0] == 1 && (w->ndims == 1 || has_long_rows(w)));
    }
    if (direct) vm->block = MAX_ELEMENTS;
}

int64_t interpreter_block_end(interpreter *vm, int64_t start, int64_t end) {
    /* Blocks on a fixed grid keep to whole cache lines, and to one phase of a repeated row. */
    if (end - start > vm->block)
        end = start + vm->block - (vm->stream || vm->periodic ? start % vm->block : 0);
    if (bytecode_only_loads(vm->bytecode) && !vm->stream)
        return end; /* it copies many rows at once */
    for (int i = 0; i < vm->bytecode->program->input_count; i++) {
        cursor *c = &vm->inputs[i].cursor;
        if (c->walk.ndims == 1 || !has_long_rows(&c->walk)) continue;
        cursor_seek(c, start);
        end = min64(end, c->row_end);
    }
    return end;
}

/* Whether the run repeats one element or one row, and the slot holds just that already. */
static bool note_repetition(interpreter_input *in, const char *from, int64_t start, int64_t count) {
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

static void *fetch_input(interpreter *vm, int input, int64_t start, int64_t count) {
    interpreter_input *in = &vm->inputs[input];
    char *from = cursor_seek(&in->cursor, start);
    if (cursor_is_contiguous(&in->cursor, start + count)) {
        int64_t bytes = vm->bytecode->prefetch ? count * in->cursor.walk.width : 0;
        for (int64_t i = 0; i < bytes; i += CACHE_LINE)
            __builtin_prefetch(from + PREFETCH_BYTES + i);
        return from;
    }
    int value = vm->bytecode->value_of[input];
    void *slot = slot_address(vm, value);
    if (!vm->moves[value]) count = min64(count, CHAIN_PASS_BYTES / in->cursor.walk.width);
    if (!note_repetition(in, from, start, count)) cursor_gather(&in->cursor, slot, start, count);
    return slot;
}

static void run_step(interpreter *vm, const step *s, size_t count, bool stream) {
    void **values = vm->values;
    if (s->kernel) {
        s->kernel(values[s->result], values[s->args[0]], values[s->args[1]], values[s->args[2]],
                  count);
        return;
    }
    chain c = {vm->bytecode->links + s->first_link, values, vm->moves,
               stream ? values[s->result] : NULL};
    kernels.of[s->chain_dtype].run_chain(&c, count);
}

const void *interpreter_run(interpreter *vm, int64_t start, int64_t count, void *to) {
    const bytecode *r = vm->bytecode;
    if (bytecode_only_loads(r) && to && !vm->stream) {
        cursor_gather(&vm->inputs[0].cursor, to, start, count);
        return to;
    }
    if (bytecode_only_fills(r) && to && !vm->stream) {
        mover(r->result_width)
            ->fill(to, &r->program->code[r->program->length - 1].constant, (size_t)count);
        return to;
    }
    for (int i = 0; i < r->program->input_count; i++)
        vm->values[r->value_of[i]] = fetch_input(vm, i, start, count);
    if (to && r->prefetch && !vm->stream)
        for (int64_t i = 0; i < count * r->result_width; i += CACHE_LINE)
            __builtin_prefetch((char *)to + PREFETCH_BYTES + i, 1);
    int result = r->program->length - 1, last = r->step_count - 1;
    bool direct = to && last >= 0 && !(vm->stream && r->steps[last].kernel);
    if (last >= 0) vm->values[result] = direct ? to : slot_address(vm, result);
    for (int i = 0; i <= last; i++)
        run_step(vm, &r->steps[i], (size_t)count, i == last && direct && vm->stream);
    if (direct || !to) return vm->values[result];
    size_t bytes = (size_t)(count * r->result_width);
    if (vm->stream)
        kernels.stream(to, vm->values[result], bytes);
    else
        memmove(to, vm->values[result], bytes);
    return to;
}

void interpreter_run_outputs(interpreter *vm, int64_t start, int64_t count, void *const *to) {
    const bytecode *r = vm->bytecode;
    const program *p = r->program;
    for (int i = 0; i < p->input_count; i++)
        vm->values[r->value_of[i]] = fetch_input(vm, i, start, count);
    for (int i = 0; i < p->output_count; i++)
        if (p->code[p->outputs[i]].kind >= CAST)
            vm->values[p->outputs[i]] = to[i] ? to[i] : slot_address(vm, p->outputs[i]);
    for (int i = 0; i < r->step_count; i++) run_step(vm, &r->steps[i], (size_t)count, false);
}

const void *interpreter_input_run(interpreter *vm, int input, int64_t start, int64_t count) {
    const char *from = cursor_seek(&vm->inputs[input].cursor, start);
    return cursor_is_contiguous(&vm->inputs[input].cursor, start + count) ? from : NULL;
}

const void *interpreter_in_place(interpreter *vm, int64_t start, int64_t count) {
    return bytecode_only_loads(vm->bytecode) ? interpreter_input_run(vm, 0, start, count) : NULL;
}

const void *interpreter_read(interpreter *vm, int64_t start, int64_t count, void *buffer) {
    const bytecode *r = vm->bytecode;
    const void *in_place = interpreter_in_place(vm, start, count);
    if (in_place) return in_place;
    if (bytecode_only_loads(r)) return interpreter_run(vm, start, count, buffer);
    for (int64_t at = start, next; at < start + count; at = next) {
        next = interpreter_block_end(vm, at, start + count);
        interpreter_run(vm, at, next - at, (char *)buffer + (at - start) * r->result_width);
    }
    return buffer;
}
