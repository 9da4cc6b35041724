#include "cpu/routine.h"

static map_kernel kernel_for(const program *p, const instruction *in) {
    const dtype_kernels *of_operand = &kernels.of[value_dtype(p, in->args[2])];
    return in->kind == CAST ? of_operand->cast_to[in->dtype] : of_operand->map[in->op];
}

void routine_prepare(routine *r, const program *p, int block_bytes) {
    uint8_t last_use[MAX_INSTRUCTIONS], idle[MAX_INSTRUCTIONS];
    int idle_count = 0, slot_count = 0, widest = 1;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        for (int i = 0; i < 3 && in->kind >= CAST; i++) last_use[in->args[i]] = (uint8_t)value;
        if (dtype_width(in->dtype) > widest) widest = dtype_width(in->dtype);
    }
    r->program = p;
    r->step_count = 0;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        /* Inputs and constants keep their slots, whose content may serve the next block too. */
        bool computed = in->kind >= CAST;
        r->slot_of[value] = computed && idle_count > 0 ? idle[--idle_count] : (uint8_t)slot_count++;
        if (in->kind == LOAD) r->value_of[in->op] = (uint8_t)value;
        if (!computed) continue;
        r->steps[r->step_count++] =
            (step){kernel_for(p, in), (uint8_t)value, {in->args[0], in->args[1], in->args[2]}};
        for (int i = 0; i < 3; i++) {
            int arg = in->args[i];
            if (p->code[arg].kind < CAST || last_use[arg] != value) continue;
            idle[idle_count++] = r->slot_of[arg];
            last_use[arg] = 0;
        }
    }
    while (slot_count * block_bytes > SCRATCH_BYTES) block_bytes /= 2;
    r->slot_bytes = block_bytes;
    r->block = block_bytes >> __builtin_ctz((unsigned)widest);
    r->result_width = dtype_width(program_dtype(p));
}
