#include "cpu/outputs.h"

#include <string.h>

/* An input that overlaps a target at all lies exactly on it. */
static bool is_read_after(const program *p, const view *target, int value) {
    for (const instruction *in = &p->code[value + 1]; in < p->code + p->length; in++) {
        for (int i = 0; i < 3 && in->kind >= CAST; i++) {
            const instruction *arg = &p->code[in->args[i]];
            if (arg->kind == LOAD && view_data(&p->inputs[arg->op]) == view_data(target))
                return true;
        }
    }
    return false;
}

unsigned outputs_in_place(const program *p, const view *targets) {
    unsigned in_place = 0;
    for (int i = 0; i < p->output_count; i++)
        in_place |= (unsigned)!is_read_after(p, &targets[i], p->outputs[i]) << i;
    return in_place;
}

static void deliver(cursor *target, const void *from, int64_t start, int64_t count, bool stream) {
    char *to = cursor_seek(target, start);
    size_t bytes = (size_t)(count * target->walk.width);
    if (!cursor_is_contiguous(target, start + count))
        cursor_scatter(target, from, start, count);
    else if (stream)
        kernels.stream(to, from, bytes);
    else if (to != from)
        memcpy(to, from, bytes);
}

void outputs_run(interpreter *vm, const walk *targets, unsigned in_place, int64_t start,
                 int64_t end) {
    const program *p = vm->bytecode->program;
    cursor cursors[MAX_OUTPUTS];
    void *to[MAX_OUTPUTS];
    for (int i = 0; i < p->output_count; i++) {
        cursors[i].walk = targets[i];
        cursor_rewind(&cursors[i]);
    }
    for (int64_t next; start < end; start = next) {
        next = interpreter_block_end(vm, start, end);
        for (int i = 0; i < p->output_count; i++) {
            to[i] = cursor_seek(&cursors[i], start);
            if (vm->stream || !(in_place >> i & 1) || !cursor_is_contiguous(&cursors[i], next))
                to[i] = NULL;
        }
        interpreter_run_outputs(vm, start, next - start, to);
        for (int i = 0; i < p->output_count; i++)
            deliver(&cursors[i], vm->values[p->outputs[i]], start, next - start, vm->stream);
    }
}
