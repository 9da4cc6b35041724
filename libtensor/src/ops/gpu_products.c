#include "ops/gpu_products.h"

#include "fusion/acquire.h"
#include "gpu/gpu.h"
#include "ops/copy.h"
#include "runtime/status.h"

static view with_batch_of(const view *v, const view *c) {
    view wide;
    view_broadcast(
        &wide, v,
        &(shape){4, {c->shape.dims[0], c->shape.dims[1], v->shape.dims[2], v->shape.dims[3]}});
    return wide;
}

/* Broadcasts to the batch axes of c and merges the two, if the strides allow. */
static bool try_to_stack(view *out, const view *v, const view *c) {
    *out = with_batch_of(v, c);
    const tft_dim_t *dims = out->shape.dims;
    return view_reshape(out, &(shape){3, {dims[0] * dims[1], dims[2], dims[3]}});
}

/* Gives a reference of its own. A copy repeats broadcast matrices only if the axes need that. */
static tft_status as_stack(view *out, const view *v, const view *c) {
    view stack, copy;
    if (try_to_stack(&stack, v, c) && v->dtype == c->dtype && gpu_can_multiply(&stack)) {
        TRY(acquire(v, READ));
        storage_retain(v->storage);
    } else {
        view_dense(&copy, &v->shape, c->dtype, ROW_MAJOR);
        view source = try_to_stack(&stack, &copy, c) ? *v : with_batch_of(v, c);
        TRY(copy_now(&copy, &source, c->dtype, ROW_MAJOR));
        try_to_stack(&stack, &copy, c);
    }
    *out = stack;
    return TFT_OK;
}

/* Where all of a stack meets one matrix, its rows are those of one tall matrix. */
static void merge_batch_into_rows(view *c, view *a, view *b) {
    const tft_dim_t *dims = c->shape.dims;
    view tall_c = *c, tall_a = *a;
    if (dims[0] == 1 || b->strides[0] != 0 ||
        !view_reshape(&tall_c, &(shape){3, {1, dims[0] * dims[1], dims[2]}}) ||
        !view_reshape(&tall_a, &(shape){3, {1, dims[0] * dims[1], a->shape.dims[2]}}) ||
        !gpu_can_multiply(&tall_a))
        return;
    *c = tall_c;
    *a = tall_a;
    b->shape.dims[0] = 1;
}

static tft_status multiply_stacks(const view *c, const view *a, const view *b, const cell *alpha,
                                  const cell *beta) {
    view of_c, of_a = {0}, of_b = {0};
    if (!try_to_stack(&of_c, c, c)) {
        for (tft_dim_t i = 0; i < c->shape.dims[0]; i++) {
            of_c = view_narrowed(c, 0, i, 1);
            of_a = view_narrowed(a, 0, a->shape.dims[0] > 1 ? i : 0, 1);
            of_b = view_narrowed(b, 0, b->shape.dims[0] > 1 ? i : 0, 1);
            TRY(multiply_stacks(&of_c, &of_a, &of_b, alpha, beta));
        }
        return TFT_OK;
    }
    tft_status status = as_stack(&of_a, a, c);
    if (status == TFT_OK) status = as_stack(&of_b, b, c);
    if (status == TFT_OK) {
        merge_batch_into_rows(&of_c, &of_a, &of_b);
        status = gpu_product(&of_c, &of_a, &of_b, alpha, beta);
    }
    storage_release(of_a.storage);
    storage_release(of_b.storage);
    return status;
}

/* A sum of products is one product whose depth runs through all the terms. */
tft_status multiply_on_gpu(const view *c, const multiplication *m, const cell *alpha,
                           const cell *beta) {
    if (!m->summed) return multiply_stacks(c, &m->a, &m->b, alpha, beta);
    tft_dim_t depth = m->a.shape.dims[1] * m->a.shape.dims[3];
    view by_rows = view_permuted(&m->a, (int[]){0, 2, 1, 3}), a = {0}, b = {0};
    tft_status status = reshaped_view(&a, &by_rows, &(shape){4, {1, 1, c->shape.dims[2], depth}});
    if (status == TFT_OK)
        status = reshaped_view(&b, &m->b, &(shape){4, {1, 1, depth, c->shape.dims[3]}});
    if (status == TFT_OK) status = multiply_stacks(c, &a, &b, alpha, beta);
    storage_release(a.storage);
    storage_release(b.storage);
    return status;
}
