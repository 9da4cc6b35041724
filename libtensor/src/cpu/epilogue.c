#include "cpu/epilogue.h"

#include "cpu/map.h"

epilogue *epilogue_of(epilogue *e, const command *c) {
    if (!c->program) return NULL;
    e->raw = c->outputs.at[0];
    e->target = c->outputs.at[1];
    e->order = view_order(e->raw);
    e->is_done = false;
    bytecode_prepare(&e->bytecode, c->program, false);
    return e;
}

void epilogue_run(const epilogue *e, const char *first, int64_t rows, int64_t columns,
                  int64_t pitch) {
    int64_t position = (first - view_data(e->raw)) / dtype_width(e->raw->dtype);
    cpu_map_rows(&e->bytecode, e->target, e->order, position, rows, columns, pitch);
}

void epilogue_run_box(const epilogue *e, images raw, extents count) {
    box_loop l[BOX_AXES];
    plan_loops(l, &raw, &raw, &count);
    if (l[0].to != 1) { /* the contiguous axis has one element, so it left room for this */
        for (int i = BOX_AXES - 1; i > 0; i--) l[i] = l[i - 1];
        l[0].count = 1;
    }
    for (ptrdiff_t i = 0; i < l[4].count; i++)
        for (ptrdiff_t j = 0; j < l[3].count; j++)
            for (ptrdiff_t k = 0; k < l[2].count; k++)
                epilogue_run(e, raw.data + (i * l[4].to + j * l[3].to + k * l[2].to) * raw.width,
                             l[1].count, l[0].count, l[1].to);
}

tft_status epilogue_finish(const epilogue *e) {
    return !e || e->is_done ? TFT_OK : cpu_map(e->bytecode.program, e->target);
}
