#include "cpu/tiling.h"

#include "kernels/kernels.h"

enum { TILE_BYTES = 64 << 10, TILE_ROW_BYTES = 1024 };

static const view *operand_at(const tiling *t, int operand) {
    return operand < t->program->input_count ? &t->program->inputs[operand] : t->target;
}

/* Returns the rank that is left. */
static int merge_axes(tiling *t, axis_order order) {
    int operands = t->program->input_count + 1, ndims = 0;
    for (int i = t->target->shape.ndims - 1; i >= 0; i--) {
        int axis = order.axes[i];
        if (t->target->shape.dims[axis] == 1) continue;
        bool continues = ndims > 0;
        for (int j = 0; j < operands; j++) {
            t->strides[j][ndims] = operand_at(t, j)->strides[axis];
            continues =
                continues && t->strides[j][ndims] == t->strides[j][ndims - 1] * t->dims[ndims - 1];
        }
        if (!continues) t->dims[ndims++] = 1;
        t->dims[ndims - 1] *= t->target->shape.dims[axis];
    }
    for (int axis = ndims; axis < TFT_MAX_DIMS; axis++) {
        t->dims[axis] = 1;
        for (int j = 0; j < operands; j++) t->strides[j][axis] = 0;
    }
    return ndims;
}

static bool is_faster(const tft_dim_t *strides, int axis, int than) {
    return strides[axis] != 0 && abs64(strides[axis]) < abs64(strides[than]);
}

static void swap(tft_dim_t *values, int a, int b) {
    tft_dim_t first = values[a];
    values[a] = values[b];
    values[b] = first;
}

bool tiling_plan(tiling *t, const program *p, const view *target, axis_order order) {
    if (target->shape.ndims < 2) return false;
    t->program = p;
    t->target = target;
    int ndims = merge_axes(t, order), across = 0;
    for (int i = 0; i < p->input_count && across == 0; i++)
        for (int axis = 1; axis < ndims; axis++)
            if (is_faster(t->strides[i], axis, across)) across = axis;
    if (across == 0) return false;

    swap(t->dims, 1, across);
    for (int j = 0; j <= p->input_count; j++) swap(t->strides[j], 1, across);
    int64_t bytes = 0, widest = 1; /* of one element of each crosswise input, and of any one */
    for (int i = 0; i < p->input_count; i++) {
        t->crosswise[i] = is_faster(t->strides[i], 1, 0);
        if (!t->crosswise[i]) continue;
        bytes += dtype_width(p->inputs[i].dtype);
        widest = max64(widest, dtype_width(p->inputs[i].dtype));
    }
    int64_t elements = TILE_BYTES / widest;
    t->columns = min64(t->dims[0], max64(TILE_ROW_BYTES / widest, elements / t->dims[1]));
    t->rows = min64(t->dims[1], elements / t->columns);
    t->count =
        ceil_div(t->dims[0], t->columns) * ceil_div(t->dims[1], t->rows) * t->dims[2] * t->dims[3];
    t->scratch_bytes = round_up(t->rows * t->columns, CACHE_LINE) * bytes;
    return true;
}

static walk rectangle(char *data, int width, int64_t rows, int64_t columns, steps s) {
    if (rows == 1 || s.row == s.column * columns)
        return (walk){data, 1, width, {rows * columns, 1, 1, 1}, {s.column, 0, 0, 0}};
    return (walk){data, 2, width, {columns, rows, 1, 1}, {s.column, s.row, 0, 0}};
}

int64_t tiling_load(const tiling *t, int64_t tile, char *scratch, walk *inputs, walk *target) {
    const int64_t extent[TFT_MAX_DIMS] = {t->columns, t->rows, 1, 1};
    int64_t corner[TFT_MAX_DIMS];
    for (int axis = 0; axis < TFT_MAX_DIMS; axis++) {
        int64_t along = ceil_div(t->dims[axis], extent[axis]);
        corner[axis] = tile % along * extent[axis];
        tile /= along;
    }
    int64_t columns = min64(t->columns, t->dims[0] - corner[0]);
    int64_t rows = min64(t->rows, t->dims[1] - corner[1]);
    int input_count = t->program->input_count;
    for (int j = 0; j <= input_count; j++) {
        int width = dtype_width(operand_at(t, j)->dtype);
        char *data = view_data(operand_at(t, j));
        for (int axis = 0; axis < TFT_MAX_DIMS; axis++)
            data += corner[axis] * t->strides[j][axis] * width;
        steps s = {t->strides[j][1], t->strides[j][0]};
        if (j < input_count && t->crosswise[j]) {
            steps dense = {columns, 1};
            mover(width)->copy(scratch, dense, data, s, (size_t)rows, (size_t)columns);
            data = scratch;
            s = dense;
            scratch += round_up(rows * columns, CACHE_LINE) * width;
        }
        *(j < input_count ? &inputs[j] : target) = rectangle(data, width, rows, columns, s);
    }
    return rows * columns;
}
