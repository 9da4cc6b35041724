#include "cpu/epilogue.h"

#include <math.h>
#include <stdalign.h>

#include "cpu/map.h"

enum { GATE_BYTES = 2048, FEW_RESULTS = 4096 };

/* ---- Reading a usual program, backwards. Each step returns the value that is left to explain.
 * ----
 */

static bool applies(const program *p, int value, tft_op op) {
    return p->code[value].kind == APPLY && p->code[value].op == op;
}

static bool is_function(const program *p, int value) {
    const instruction *in = &p->code[value];
    return in->kind == APPLY && op_infos[in->op].arity == 1 && in->op != TFT_OP_RELU;
}

static int read_function(epilogue *e, int value) {
    const program *p = e->program;
    const uint8_t *args = p->code[value].args;
    for (int i = 0; i < 2 && !e->is_gate && applies(p, value, TFT_OP_MUL); i++) {
        e->is_gate = is_function(p, args[i]) && p->code[args[i]].args[0] == args[!i];
        if (e->is_gate) value = args[i];
    }
    if (!is_function(p, value)) return value;
    e->function = kernels.of[e->raw->dtype].map[p->code[value].op];
    return p->code[value].args[0];
}

static int read_limit(epilogue *e, int value, tft_op op, double *limit) {
    const program *p = e->program;
    if (!applies(p, value, op) || p->code[p->code[value].args[1]].kind != CONSTANT) return value;
    const cell *constant = &p->code[p->code[value].args[1]].constant;
    double number = e->raw->dtype == TFT_F32 ? constant->f32[0] : constant->f64[0];
    if (isnan(number) || (number == 0 && (op == TFT_OP_MINIMUM || signbit(number)))) return value;
    *limit = number;
    e->finish.clamps = true;
    return p->code[value].args[0];
}

static int read_clamp(epilogue *e, int value) {
    e->finish.low = -INFINITY;
    e->finish.high = INFINITY;
    value = read_limit(e, value, TFT_OP_MINIMUM, &e->finish.high);
    if (!applies(e->program, value, TFT_OP_RELU))
        return read_limit(e, value, TFT_OP_MAXIMUM, &e->finish.low);
    e->finish.low = 0;
    e->finish.clamps = true;
    return e->program->code[value].args[0];
}

static int read_residual(epilogue *e, int value) {
    const program *p = e->program;
    for (int i = 0; i < 2 && applies(p, value, TFT_OP_ADD); i++) {
        const instruction *term = &p->code[p->code[value].args[i]];
        if (term->kind != LOAD || term->op == 0 || !view_same_strides(&p->inputs[term->op], e->raw))
            continue;
        e->finish.residual = view_data(&p->inputs[term->op]);
        return p->code[value].args[!i];
    }
    return value;
}

static bool read_usual(epilogue *e) {
    const program *p = e->program;
    tft_dtype dtype = e->raw->dtype;
    if ((dtype != TFT_F32 && dtype != TFT_F64) || view_data(e->raw) != view_data(e->target))
        return false;
    for (int value = 0; value < p->length; value++)
        if (value_dtype(p, value) != dtype) return false;
    const instruction *first =
        &p->code[read_residual(e, read_clamp(e, read_function(e, p->length - 1)))];
    return first->kind == LOAD && first->op == 0;
}

epilogue *epilogue_of(epilogue *e, const command *c) {
    if (!c->program) return NULL;
    e->program = c->program;
    e->raw = c->outputs.at[0];
    e->target = c->outputs.at[1];
    e->is_done = e->is_gate = false;
    e->function = NULL;
    e->finish = (finishing){0};
    e->is_usual = read_usual(e);
    if (e->is_usual) return e;
    e->finish = (finishing){0};
    e->order = view_order(e->raw);
    bytecode_prepare(&e->bytecode, c->program, false);
    return e;
}

/* ---- Running ---- */

static void run_gate(const epilogue *e, char *row, int64_t count) {
    alignas(CACHE_LINE) char gate[GATE_BYTES];
    map_kernel multiply = kernels.of[e->raw->dtype].map[TFT_OP_MUL];
    int64_t piece = e->raw->dtype == TFT_F32 ? GATE_BYTES / 4 : GATE_BYTES / 8;
    for (; count > 0; count -= piece, row += GATE_BYTES) {
        e->function(gate, row, row, row, (size_t)min64(piece, count));
        multiply(row, row, gate, gate, (size_t)min64(piece, count));
    }
}

/* Those of the wanted parts that have anything to do. */
static unsigned parts_to_run(const epilogue *e, epilogue_part wanted) {
    if (!e) return 0;
    return wanted & ((e->finish.residual || e->finish.clamps ? STORES_OF_EPILOGUE : 0u) |
                     (!e->is_usual || e->function ? REST_OF_EPILOGUE : 0u));
}

void epilogue_run(const epilogue *e, epilogue_part part, char *first, int64_t rows, int64_t columns,
                  int64_t pitch) {
    unsigned parts = parts_to_run(e, part);
    if (!parts) return;
    int width = dtype_width(e->raw->dtype);
    if (columns == pitch) {
        columns *= rows;
        rows = 1;
    }
    if (!e->is_usual) {
        cpu_map_rows(&e->bytecode, e->target, e->order, (first - view_data(e->raw)) / width, rows,
                     columns, pitch);
        return;
    }
    if (parts & STORES_OF_EPILOGUE) {
        finishing f = epilogue_in_stores(e, first);
        layers_of(e->raw->dtype)->finish_rows(first, &f, (size_t)rows, (size_t)columns, pitch);
    }
    for (int64_t i = 0; (parts & REST_OF_EPILOGUE) && i < rows; i++) {
        char *row = first + i * pitch * width;
        if (e->is_gate)
            run_gate(e, row, columns);
        else
            e->function(row, row, row, row, (size_t)columns);
    }
}

void epilogue_run_box(const epilogue *e, epilogue_part part, images raw, extents count) {
    if (!parts_to_run(e, part)) return;
    box_loop l[BOX_AXES];
    plan_loops(l, &raw, &raw, &count);
    if (l[0].to != 1) { /* the contiguous axis has one element, so it left room for this */
        for (int i = BOX_AXES - 1; i > 0; i--) l[i] = l[i - 1];
        l[0].count = 1;
    }
    for (ptrdiff_t i = 0; i < l[4].count; i++)
        for (ptrdiff_t j = 0; j < l[3].count; j++)
            for (ptrdiff_t k = 0; k < l[2].count; k++)
                epilogue_run(e, part,
                             raw.data + (i * l[4].to + j * l[3].to + k * l[2].to) * raw.width,
                             l[1].count, l[0].count, l[1].to);
}

tft_status epilogue_finish(const epilogue *e) {
    if (!e || e->is_done) return TFT_OK;
    int64_t size = view_size(e->raw);
    if (size > FEW_RESULTS) return cpu_map(e->program, e->target);
    epilogue_run(e, WHOLE_EPILOGUE, view_data(e->raw), 1, size, size);
    return TFT_OK;
}
