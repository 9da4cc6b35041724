#include "ops/einsum_factors.h"

#include "ops/batched_matmul.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "runtime/status.h"

/* From slowest to fastest. */
typedef struct {
    int count;
    int8_t at[LABEL_COUNT];
} label_list;

double elements_of(label_set labels, const tft_dim_t *sizes) {
    double elements = 1;
    for (; labels; labels &= labels - 1) elements *= (double)sizes[__builtin_ctzll(labels)];
    return elements;
}

void factor_of(factor *out, const view *v, const axis_labels *labels) {
    *out = (factor){*v};
    out->first.shape.ndims = 0;
    storage_retain(v->storage);
    for (int axis = 0; axis < labels->count; axis++) {
        if (v->shape.dims[axis] == 1) continue;
        out->labels |= label_bit(labels->at[axis]);
        out->strides[labels->at[axis]] += v->strides[axis]; /* twice, for a diagonal */
    }
}

view factor_view(const factor *f, const axis_labels *labels, const tft_dim_t *sizes) {
    view v = f->first;
    v.shape.ndims = labels->count;
    for (int axis = 0; axis < labels->count; axis++) {
        v.shape.dims[axis] = sizes[labels->at[axis]];
        v.strides[axis] = f->strides[labels->at[axis]];
    }
    return v;
}

/* Appends those labels in the order that they have in the factor's memory. */
static void append_as_in(label_list *list, label_set labels, const factor *f) {
    for (int start = list->count; labels; labels &= labels - 1) {
        int label = __builtin_ctzll(labels), place = list->count++;
        for (; place > start && abs64(f->strides[list->at[place - 1]]) < abs64(f->strides[label]);
             place--)
            list->at[place] = list->at[place - 1];
        list->at[place] = (int8_t)label;
    }
}

static axis_labels fastest_of(const label_list *list) {
    axis_labels out = {(int)min64(list->count, TFT_MAX_RANK)};
    for (int i = 0; i < out.count; i++) out.at[i] = list->at[list->count - out.count + i];
    return out;
}

/* ---- Sums ---- */

/* The sum of a view with those labels. */
static tft_status sum_of(factor *out, const view *v, const axis_labels *labels, label_set kept,
                         tft_dtype dtype) {
    int axes[TFT_MAX_RANK], count = 0;
    tft_array sums;
    for (int axis = 0; axis < labels->count; axis++)
        if (!(kept & label_bit(labels->at[axis]))) axes[count++] = axis;
    TRY(tft_sum_as(&sums, (tft_array)v, count, axes, true, dtype));
    factor_of(out, sums, labels);
    tft_release(sums);
    return TFT_OK;
}

tft_status factor_sum(factor *f, label_set kept, const tft_dim_t *sizes, tft_dtype dtype) {
    label_list own = {0};
    if (!(f->labels & ~kept)) return TFT_OK;
    append_as_in(&own, f->labels, f);
    axis_labels labels = fastest_of(&own);
    view v = factor_view(f, &labels, sizes);
    TRY(sum_of(f, &v, &labels, kept, dtype));
    storage_release(v.storage);
    return TFT_OK;
}

/* ---- Products that are no matrix products. The multiplication fuses with the sum. ---- */

static tft_status in_dtype(view *out, const view *v, tft_dtype dtype) {
    if (v->dtype != dtype) return copy_as(out, v, dtype, view_order(v));
    *out = *v;
    storage_retain(v->storage);
    return TFT_OK;
}

static tft_status multiply_and_sum(factor *out, const factor *a, const factor *b, label_set kept,
                                   const tft_dim_t *sizes, tft_dtype dtype) {
    label_list all = {0};
    append_as_in(&all, a->labels & ~b->labels, a);
    append_as_in(&all, b->labels, b);
    axis_labels labels = fastest_of(&all);
    view left = factor_view(a, &labels, sizes), right = factor_view(b, &labels, sizes);
    view cast, products;
    left = view_without_repeats(&left);
    TRY(in_dtype(&cast, &left, dtype_working(dtype)));
    tft_status status = apply(&products, TFT_OP_MUL, 2,
                              (tft_operand[]){array_operand(&cast), array_operand(&right)});
    storage_release(cast.storage);
    TRY(status);
    if ((a->labels | b->labels) & ~kept)
        status = sum_of(out, &products, &labels, kept, products.dtype);
    else
        factor_of(out, &products, &labels);
    storage_release(products.storage);
    return status;
}

/* ---- Matrix products ---- */

/* The labels that merge into each axis of a stack of matrices. */
typedef struct {
    const label_list *axes[MATMUL_RANK];
} stack_labels;

static label_list joined(stack_labels stack) {
    label_list all = {0};
    for (int axis = 0; axis < MATMUL_RANK; axis++)
        for (int i = 0; i < stack.axes[axis]->count; i++)
            all.at[all.count++] = stack.axes[axis]->at[i];
    return all;
}

static tft_status allocate_dense(factor *out, const label_list *list, const tft_dim_t *sizes,
                                 tft_dtype dtype, device *d) {
    factor made = {0};
    int64_t size = 1;
    for (int i = list->count - 1; i >= 0; size *= sizes[list->at[i--]]) {
        made.labels |= label_bit(list->at[i]);
        made.strides[list->at[i]] = size;
    }
    TRY(view_allocate_on(&made.first, &(shape){1, {size}}, dtype, ROW_MAJOR, d));
    made.first.shape.ndims = 0;
    *out = made;
    return TFT_OK;
}

/* The labels that a view has no room for become loops. */
static tft_status copy_factor(const factor *to, const factor *from, const label_list *list,
                              const tft_dim_t *sizes) {
    axis_labels inner = fastest_of(list);
    view target = factor_view(to, &inner, sizes), source = factor_view(from, &inner, sizes);
    int64_t parts = (int64_t)elements_of(to->labels, sizes) / view_size(&target);
    for (int64_t part = 0; part < parts; part++) {
        target.offset = to->first.offset;
        source.offset = from->first.offset;
        for (int64_t i = 0, rest = part; i < list->count - inner.count; i++) {
            int label = list->at[i];
            target.offset += rest % sizes[label] * to->strides[label] * dtype_width(target.dtype);
            source.offset += rest % sizes[label] * from->strides[label] * dtype_width(source.dtype);
            rest /= sizes[label];
        }
        TRY(assign(&target, &source));
    }
    return TFT_OK;
}

/* False if the strides do not let the labels merge. */
static bool view_as_stack(view *out, const factor *f, stack_labels stack, const tft_dim_t *sizes) {
    *out = f->first;
    out->shape = (shape){MATMUL_RANK, {1, 1, 1, 1}};
    for (int axis = 0; axis < MATMUL_RANK; axis++) {
        const label_list *list = stack.axes[axis];
        out->strides[axis] = list->count ? f->strides[list->at[list->count - 1]] : 1;
        for (int i = list->count - 1; i >= 0; i--) {
            if (f->strides[list->at[i]] != out->strides[axis] * out->shape.dims[axis]) return false;
            out->shape.dims[axis] *= sizes[list->at[i]];
        }
    }
    return true;
}

/* With a reference of its own: to the factor's storage if that will do, otherwise to a copy. */
static tft_status as_stack(view *out, const factor *f, stack_labels stack, const tft_dim_t *sizes) {
    view direct;
    if (view_as_stack(&direct, f, stack, sizes)) {
        storage_retain(direct.storage);
        *out = direct;
        return TFT_OK;
    }
    factor copy;
    label_list all = joined(stack);
    TRY(allocate_dense(&copy, &all, sizes, f->first.dtype, view_device(&f->first)));
    TRY(view_keep_if(&copy.first, copy_factor(&copy, f, &all, sizes)));
    view_as_stack(out, &copy, stack, sizes);
    return TFT_OK;
}

static tft_status multiply_matrices(factor *out, const factor *a, const factor *b, label_set kept,
                                    const tft_dim_t *sizes, tft_dtype dtype) {
    label_list outer = {0}, batch = {0}, rows = {0}, depth = {0}, columns = {0};
    label_set shared = a->labels & b->labels;
    /* The larger decides the order of the labels that they share, so it is the less often copied.
     */
    const factor *larger = elements_of(a->labels, sizes) < elements_of(b->labels, sizes) ? b : a;
    append_as_in(&outer, shared & kept, larger);
    if (outer.count > 1) batch.at[batch.count++] = outer.at[--outer.count];
    append_as_in(&depth, shared & ~kept, larger);
    append_as_in(&rows, a->labels & ~shared, a);
    append_as_in(&columns, b->labels & ~shared, b);

    stack_labels of_result = {{&outer, &batch, &rows, &columns}};
    label_list all = joined(of_result);
    matmul_operands m = {.alpha = tft_int(1), .beta = tft_int(0)};
    factor made;
    view c;
    TRY(allocate_dense(&made, &all, sizes, dtype, view_device(&a->first)));
    view_as_stack(&c, &made, of_result, sizes);
    for (int axis = MATMUL_RANK - 2; axis >= 0; axis--) /* row-major at sizes of 1 too */
        c.strides[axis] = c.strides[axis + 1] * c.shape.dims[axis + 1];
    tft_status status = as_stack(&m.a, a, (stack_labels){{&outer, &batch, &rows, &depth}}, sizes);
    if (status == TFT_OK)
        status = as_stack(&m.b, b, (stack_labels){{&outer, &batch, &depth, &columns}}, sizes);
    if (status == TFT_OK) status = matmul_into(&c, &m);
    storage_release(m.a.storage);
    storage_release(m.b.storage);
    TRY(view_keep_if(&made.first, status));
    *out = made;
    return TFT_OK;
}

tft_status factor_product(factor *out, const factor *a, const factor *b, label_set kept,
                          const tft_dim_t *sizes, tft_dtype dtype) {
    label_set all = a->labels | b->labels;
    if (elements_of(all & kept, sizes) > (double)MAX_ELEMENTS)
        return FAIL(TFT_ERR_SHAPE, "a partial result has more than 2**54 elements");
    bool has_matrices = (all & ~kept) && a->labels != b->labels;
    if (has_matrices || __builtin_popcountll(all) > TFT_MAX_RANK)
        return multiply_matrices(out, a, b, kept, sizes, dtype);
    return multiply_and_sum(out, a, b, kept, sizes, dtype);
}
