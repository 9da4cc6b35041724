#include "cpu/attention_tiles.h"

#include <math.h>
#include <stdalign.h>

#include "runtime/pool.h"

tft_status attention_problem_make(attention_problem *out, const view *const *inputs,
                                  const attention_parameters *given) {
    const view *query = inputs[0], *value = inputs[2];
    int last = query->shape.ndims - 1;
    tft_dtype dtype = dtype_working(query->dtype);
    const tft_dim_t *dims = query->shape.dims;
    *out = (attention_problem){.query = query,
                               .key = inputs[1],
                               .value = value,
                               .mask = inputs[3],
                               .heads = view_size(query) / dims[last] / dims[last - 1],
                               .queries = dims[last - 1],
                               .keys = value->shape.dims[last - 1],
                               .depth = dims[last],
                               .width = value->shape.dims[last],
                               .dtype = dtype,
                               .bytes = dtype_width(dtype),
                               .kernels = &kernels.of[dtype],
                               .scale = cell_of(given->scale, dtype),
                               .one = cell_of(1, dtype),
                               .lowest = cell_of(-INFINITY, dtype)};
    return sight_table_make(&out->sights, out->mask, out->queries, out->keys, given->is_causal);
}

int attention_threads(const attention_problem *p, int products) {
    /* Reading a key costs as much as a few queries do. */
    double keys = (double)(p->sights.all.end - p->sights.all.first);
    double scores = (double)p->heads * (double)(p->queries + 8) * keys;
    double bytes = (double)(p->depth + p->width) * p->bytes;
    return pool_threads_for(scores * (0.5 + 0.003 * bytes * products));
}

matrix head_of(const attention_problem *p, const view *v, int64_t head) {
    int rows = v->shape.ndims - 2;
    int64_t offset = 0;
    for (int axis = rows - 1; axis >= 0; axis--) {
        int64_t count = p->query->shape.dims[axis], group = count / v->shape.dims[axis];
        offset += head % count / group * v->strides[axis];
        head /= count;
    }
    return (matrix){.data = view_data(v) + offset * dtype_width(v->dtype),
                    .dtype = v->dtype,
                    .steps = {v->strides[rows], v->strides[rows + 1]}};
}

int64_t tile_bytes(const attention_problem *p, int64_t rows, int64_t columns) {
    return round_up(rows * round_up(columns, p->kernels->gemm.tile_columns) * p->bytes, CACHE_LINE);
}

panels panels_of_rows(const attention_problem *p, char *to, const matrix *m, int64_t first,
                      int64_t count, int64_t length) {
    int tile_columns = p->kernels->gemm.tile_columns;
    pack_panels(to, p->dtype, m, matrix_at(m, first, 0), count, length, NULL);
    return (panels){to, tile_columns, count * tile_columns};
}

panels panels_of_columns(const attention_problem *p, char *to, const matrix *m, int64_t first,
                         int64_t count, int64_t length) {
    matrix turned = {.data = matrix_at(m, first, 0),
                     .dtype = m->dtype,
                     .steps = {m->steps.column, m->steps.row}};
    return panels_of_rows(p, to, &turned, 0, length, count);
}

void multiply_tile(const attention_problem *p, const tile_product *t) {
    const gemm_kernels *g = &p->kernels->gemm;
    gemm_strip strip = {.columns = (size_t)t->columns,
                        .depth = (size_t)t->depth,
                        .b = t->b.data,
                        .a_row = t->a_steps.row,
                        .a_step = t->a_steps.column,
                        .b_panel = t->b.panel,
                        .b_step = t->b.step,
                        .addend_row = t->c_row,
                        .c_row = t->c_row,
                        .alpha = t->alpha,
                        .beta = &p->one};
    for (int64_t row = 0; row < t->rows; row += g->tile_rows) {
        strip.rows = (size_t)min64(g->tile_rows, t->rows - row);
        strip.a = t->a + row * t->a_steps.row * p->bytes;
        strip.c = t->c + row * t->c_row * p->bytes;
        strip.addend = t->accumulates ? strip.c : NULL;
        g->strip(&strip);
    }
}

static void add_mask(const attention_problem *p, char *row, const matrix *mask, const char *from,
                     int64_t count) {
    alignas(CACHE_LINE) char stage[KEY_TILE * sizeof(double)];
    tft_dtype dtype = mask->dtype == TFT_BOOL ? TFT_BOOL : p->dtype;
    if (mask->dtype != dtype || mask->steps.column != 1) {
        pack_rows(stage, count, dtype, mask, from, 1, count);
        from = stage;
    }
    if (dtype == TFT_BOOL)
        p->kernels->attention.mask(row, (const uint8_t *)from, (size_t)count);
    else
        p->kernels->map[TFT_OP_ADD](row, row, from, from, (size_t)count);
}

static void hide(const attention_problem *p, char *row, int64_t first, int64_t end) {
    if (first < end)
        mover(p->bytes)->fill(row + first * p->bytes, &p->lowest, (size_t)(end - first));
}

void mask_tile(const attention_problem *p, char *scores, int64_t head, score_tile t) {
    if (!p->mask && (!p->sights.is_causal || t.key + t.columns <= t.query + 1)) return;
    head_sights sights = sights_of_head(&p->sights, head);
    matrix mask = {0};
    for (int64_t i = 0; i < t.rows; i++) {
        char *row = scores + i * SCORE_PITCH * p->bytes;
        mask_row own = row_of_query(sights, t.query + i);
        int64_t first = min64(max64(own.keys.first - t.key, 0), t.columns);
        int64_t end = max64(min64(own.keys.end - t.key, t.columns), first);
        hide(p, row, 0, first);
        hide(p, row, end, t.columns);
        if (own.is_clear || first == end) continue;
        if (!mask.data) mask = head_of(p, p->mask, head);
        add_mask(p, row + first * p->bytes, &mask, matrix_at(&mask, t.query + i, t.key + first),
                 end - first);
    }
}
