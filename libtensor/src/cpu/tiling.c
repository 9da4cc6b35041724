#include "cpu/tiling.h"

#include "kernels/kernels.h"
#include "runtime/processor.h"

enum { SOURCE_RUN_BYTES = 256 }; /* the least of a crosswise input to read in one place */

static const view *operand_at(const tiling *t, int operand) {
    int inputs = t->program->input_count;
    return operand < inputs ? &t->program->inputs[operand] : &t->targets[operand - inputs];
}

static bool is_faster(const tft_dim_t *strides, int axis, int than) {
    return strides[axis] != 0 && abs64(strides[axis]) < abs64(strides[than]);
}

static void swap(tft_dim_t *values, int a, int b) {
    tft_dim_t first = values[a];
    values[a] = values[b];
    values[b] = first;
}

bool tiling_plan(tiling *t, const program *p, const view *targets, axis_order order, int threads) {
    if (targets->shape.ndims < 2) return false;
    t->program = p;
    t->targets = targets;
    int operand_count = p->input_count + p->output_count;
    const view *operands[MAX_ARRAYS];
    for (int j = 0; j < operand_count; j++) operands[j] = operand_at(t, j);
    walk_jointly(&t->axes, &targets->shape, operands, operand_count, order);
    int across = 0;
    for (int i = 0; i < p->input_count && across == 0; i++)
        for (int axis = 1; axis < t->axes.ndims; axis++)
            if (is_faster(t->axes.strides[i], axis, across)) across = axis;
    if (across == 0) return false;

    swap(t->axes.dims, 1, across);
    for (int j = 0; j < operand_count; j++) swap(t->axes.strides[j], 1, across);
    int64_t bytes = 0, widest = 1; /* of one element of each crosswise input, and of any one */
    for (int i = 0; i < p->input_count; i++) {
        t->crosswise[i] = is_faster(t->axes.strides[i], 1, 0);
        if (!t->crosswise[i]) continue;
        bytes += dtype_width(p->inputs[i].dtype);
        widest = max64(widest, dtype_width(p->inputs[i].dtype));
    }
    int64_t fair_share = threads > 1 ? view_size(targets) / (4 * threads) : view_size(targets);
    int64_t elements =
        max64(min64(processor_private_cache() / 2 / bytes, fair_share), 4 * SOURCE_RUN_BYTES);
    int64_t run = min64(t->axes.dims[1], SOURCE_RUN_BYTES / widest);
    t->columns = even_piece(t->axes.dims[0], max64(elements / run, CACHE_LINE), CACHE_LINE);
    t->rows = even_piece(t->axes.dims[1], max64(elements / t->columns, run),
                         SOURCE_RUN_BYTES / 4 / widest);
    t->count = ceil_div(t->axes.dims[0], t->columns) * ceil_div(t->axes.dims[1], t->rows) *
               joint_size_from(&t->axes, 2);
    /* Rows a power of two apart would crowd into a few cache sets. */
    t->padding = t->columns * widest >= 512 && t->columns * widest % (2 * CACHE_LINE) == 0
                     ? CACHE_LINE / widest
                     : 0;
    t->scratch_bytes = round_up(t->rows * (t->columns + t->padding), CACHE_LINE) * bytes;
    return true;
}

static walk rectangle(char *data, int width, int64_t rows, int64_t columns, steps s) {
    if (rows == 1 || s.row == s.column * columns)
        return (walk){data, 1, width, {rows * columns, 1}, {s.column, 0}};
    return (walk){data, 2, width, {columns, rows}, {s.column, s.row}};
}

typedef struct {
    int64_t corner[TFT_MAX_RANK], rows, columns;
} tile_bounds;

static tile_bounds locate(const tiling *t, int64_t tile) {
    tile_bounds b = {{0}};
    for (int axis = 0; axis < t->axes.ndims; axis++) {
        int64_t extent = axis == 0 ? t->columns : axis == 1 ? t->rows : 1;
        int64_t along = ceil_div(t->axes.dims[axis], extent);
        b.corner[axis] = tile % along * extent;
        tile /= along;
    }
    b.columns = min64(t->columns, t->axes.dims[0] - b.corner[0]);
    b.rows = min64(t->rows, t->axes.dims[1] - b.corner[1]);
    return b;
}

static char *corner_of(const tiling *t, const tile_bounds *b, int operand) {
    int64_t offset = 0;
    for (int axis = 0; axis < t->axes.ndims; axis++)
        offset += b->corner[axis] * t->axes.strides[operand][axis];
    return view_data(operand_at(t, operand)) + offset * dtype_width(operand_at(t, operand)->dtype);
}

static steps steps_of(const tiling *t, int operand) {
    return (steps){t->axes.strides[operand][1], t->axes.strides[operand][0]};
}

void tiling_copy(const tiling *t, int64_t tile) {
    tile_bounds b = locate(t, tile);
    mover(dtype_width(t->targets->dtype))
        ->copy(corner_of(t, &b, 1), steps_of(t, 1), corner_of(t, &b, 0), steps_of(t, 0),
               (size_t)b.rows, (size_t)b.columns);
}

int64_t tiling_load(const tiling *t, int64_t tile, char *scratch, walk *inputs, walk *targets) {
    tile_bounds b = locate(t, tile);
    int input_count = t->program->input_count;
    for (int j = 0; j < input_count + t->program->output_count; j++) {
        int width = dtype_width(operand_at(t, j)->dtype);
        char *data = corner_of(t, &b, j);
        steps s = steps_of(t, j);
        if (j < input_count && t->crosswise[j]) {
            steps staged = {b.columns + t->padding, 1};
            mover(width)->copy(scratch, staged, data, s, (size_t)b.rows, (size_t)b.columns);
            data = scratch;
            s = staged;
            scratch += round_up(b.rows * staged.row, CACHE_LINE) * width;
        }
        *(j < input_count ? &inputs[j] : &targets[j - input_count]) =
            rectangle(data, width, b.rows, b.columns, s);
    }
    return b.rows * b.columns;
}
