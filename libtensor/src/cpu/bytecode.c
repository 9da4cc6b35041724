#include "cpu/bytecode.h"

enum {
    BLOCK_BYTES = 3072,            /* both are whole passes of a chain */
    PREFETCHED_BLOCK_BYTES = 1536, /* short, so that loads, arithmetic and stores overlap */
    NO_LINK = -1,
};

/* The link that applies the instruction to the running value, as its first or second operand. */
static int link_code(const program *p, const instruction *in, bool first) {
    if (in->kind != APPLY || kind_of(in->dtype) != KIND_FLOAT) return NO_LINK;
    switch (in->op) {
    case TFT_OP_ADD: return LINK_ADD;
    case TFT_OP_SUB: return first ? LINK_SUB : LINK_SUB_FROM;
    case TFT_OP_MUL: return in->args[0] == in->args[1] ? LINK_SQUARE : LINK_MUL;
    case TFT_OP_DIV: return first ? LINK_DIV : LINK_DIV_INTO;
    case TFT_OP_NEG: return LINK_NEG;
    case TFT_OP_ABS: return value_dtype(p, in->args[0]) == in->dtype ? LINK_ABS : NO_LINK;
    case TFT_OP_SQRT: return LINK_SQRT;
    default: return NO_LINK;
    }
}

static void add_link(bytecode *r, link_kind code, int value) {
    r->links[r->link_count++] = (chain_link){(uint8_t)code, (uint8_t)value};
}

/* The first instruction after `value` that computes something, if it can join the same chain. */
static int next_in_chain(const program *p, int value) {
    int next = value + 1;
    while (next < p->length && p->code[next].kind < CAST) next++;
    bool joins = next < p->length && link_code(p, &p->code[next], true) != NO_LINK &&
                 p->code[next].dtype == p->code[value].dtype;
    return joins ? next : -1;
}

/* Adds the chain that starts at `value`, and returns the last value in it. */
static int add_chain(bytecode *r, int value, const uint8_t *last_use) {
    const program *p = r->program;
    step *s = &r->steps[r->step_count++];
    *s = (step){.chain_dtype = p->code[value].dtype, .first_link = (uint16_t)r->link_count};
    for (int running = -1;; running = value, value = next_in_chain(p, value)) {
        const instruction *in = &p->code[value];
        bool first = in->args[0] == running || in->args[1] != running;
        int code = link_code(p, in, first), other = in->args[first];
        if (running >= 0 &&
            (last_use[running] != value || (other == running && code < LINK_SQUARE)))
            add_link(r, LINK_STORE, running);
        if (in->args[!first] != running) add_link(r, LINK_LOAD, in->args[0]);
        add_link(r, code, other);
        if (next_in_chain(p, value) >= 0) continue;
        add_link(r, LINK_FINISH, value);
        return s->result = (uint8_t)value;
    }
}

static bool has_broadcast_input(const program *p) {
    for (int i = 0; i < p->input_count; i++)
        if (view_distinct_bytes(&p->inputs[i]) < (int64_t)view_bytes(&p->inputs[i])) return true;
    return false;
}

map_kernel bytecode_kernel(const program *p, const instruction *in) {
    const dtype_kernels *k = &kernels.of[value_dtype(p, in->args[2])];
    if (in->kind == CAST) return k->cast_to[in->dtype];
    if (kind_of(in->dtype) == KIND_INTEGER && p->code[in->args[1]].kind == CONSTANT) {
        if (in->op == TFT_OP_FLOOR_DIVIDE) return k->floor_divide_by_constant;
        if (in->op == TFT_OP_REMAINDER) return k->remainder_by_constant;
    }
    return k->map[in->op];
}

static void add_steps(bytecode *r, const uint8_t *last_use, bool beyond_cache) {
    const program *p = r->program;
    r->step_count = r->link_count = 0;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        if (in->kind < CAST) continue;
        /* Alone, a link beats its kernel only by streaming, or by not expanding a broadcast. */
        bool gains = value == p->length - 1 && (beyond_cache || has_broadcast_input(p));
        if (link_code(p, in, true) != NO_LINK && (gains || next_in_chain(p, value) >= 0)) {
            value = add_chain(r, value, last_use);
            continue;
        }
        r->steps[r->step_count++] =
            (step){bytecode_kernel(p, in), (uint8_t)value, {in->args[0], in->args[1], in->args[2]}};
    }
}

/* Returns the number of slots. Inputs and constants keep theirs, whose content may serve the next
 * block too; a computed value's is reused after its last use. */
static int assign_slots(bytecode *r, uint8_t *last_use) {
    const program *p = r->program;
    uint8_t idle[MAX_INSTRUCTIONS];
    int idle_count = 0, count = 0;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        bool computed = in->kind >= CAST;
        r->slot_of[value] = computed && idle_count > 0 ? idle[--idle_count] : (uint8_t)count++;
        if (in->kind == LOAD) r->value_of[in->op] = (uint8_t)value;
        for (int i = 0; i < 3 && computed; i++) {
            int arg = in->args[i];
            if (p->code[arg].kind < CAST || last_use[arg] != value) continue;
            idle[idle_count++] = r->slot_of[arg];
            last_use[arg] = 0;
        }
    }
    return count;
}

static bool is_slotless(const bytecode *r) {
    if (r->program->output_count > 1) return false;
    if (bytecode_only_fills(r)) return true;
    if (r->prefetch || r->step_count > 1) return false;
    if (r->link_count == 0) return r->program->length == r->program->input_count + r->step_count;
    for (int i = 0; i < r->link_count; i++)
        if (r->links[i].code == LINK_STORE) return false;
    return r->slot_bytes == BLOCK_BYTES; /* which holds all that a chain reads of a constant */
}

void bytecode_prepare(bytecode *r, const program *p, bool beyond_cache) {
    uint8_t last_use[MAX_INSTRUCTIONS];
    int widest = 1;
    for (int value = 0; value < p->length; value++) {
        const instruction *in = &p->code[value];
        for (int i = 0; i < 3 && in->kind >= CAST; i++) last_use[in->args[i]] = (uint8_t)value;
        if (dtype_width(in->dtype) > widest) widest = dtype_width(in->dtype);
    }
    for (int i = 0; i < p->output_count; i++) last_use[program_output(p, i)] = UINT8_MAX;
    r->program = p;
    add_steps(r, last_use, beyond_cache);
    int slots = assign_slots(r, last_use);
    /* A single chain touches all its operands in step, which the hardware can follow by itself. */
    r->prefetch = beyond_cache && (r->step_count != 1 || r->steps[0].kernel);
    r->slot_bytes = r->prefetch ? PREFETCHED_BLOCK_BYTES : BLOCK_BYTES;
    while (slots * r->slot_bytes > SCRATCH_BYTES) r->slot_bytes /= 2;
    r->block = r->slot_bytes >> __builtin_ctz((unsigned)widest);
    r->slotless = is_slotless(r);
    r->result_width = dtype_width(program_dtype(p));
}
