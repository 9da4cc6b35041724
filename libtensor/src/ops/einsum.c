/* Einstein summation: the order in which the operands are multiplied. */
#include <stdlib.h>

#include "core/handle.h"
#include "ops/copy.h"
#include "ops/einsum_factors.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

typedef struct {
    equation equation;
    label_set of_result;
    tft_dtype dtype;
    int count;
    factor factors[];
} summation;

/* The labels that are still needed once factors i and j have been multiplied. */
static label_set needed_beside(const summation *s, int i, int j) {
    label_set needed = s->of_result;
    for (int other = 0; other < s->count; other++)
        if (other != i && other != j) needed |= s->factors[other].labels;
    return needed;
}

typedef struct {
    int first, second;
    bool is_outer; /* they share no label */
    double growth; /* in elements, when the product takes their place */
    double multiplications;
} pairing;

static pairing pair_up(const summation *s, int i, int j) {
    const tft_dim_t *sizes = s->equation.sizes;
    label_set a = s->factors[i].labels, b = s->factors[j].labels;
    double product = elements_of((a | b) & needed_beside(s, i, j), sizes);
    return (pairing){i, j, !(a & b), product - elements_of(a, sizes) - elements_of(b, sizes),
                     elements_of(a | b, sizes)};
}

static bool is_better(pairing a, pairing b) {
    if (a.is_outer != b.is_outer) return b.is_outer;
    return a.growth != b.growth ? a.growth < b.growth : a.multiplications < b.multiplications;
}

/* Greedy: finding the best order takes time exponential in the number of operands. */
static pairing best_pairing(const summation *s) {
    pairing best = pair_up(s, 0, 1);
    for (int j = 2; j < s->count; j++) {
        for (int i = 0; i < j; i++) {
            pairing other = pair_up(s, i, j);
            if (is_better(other, best)) best = other;
        }
    }
    return best;
}

static tft_status multiply_pair(summation *s, int i, int j) {
    factor product, *a = &s->factors[i], *b = &s->factors[j];
    tft_dtype dtype = s->count > 2 ? dtype_working(s->dtype) : s->dtype;
    TRY(factor_product(&product, a, b, needed_beside(s, i, j), s->equation.sizes, dtype));
    storage_release(a->first.storage);
    storage_release(b->first.storage);
    *a = product;
    for (s->count--; j < s->count; j++) s->factors[j] = s->factors[j + 1];
    return TFT_OK;
}

static tft_status contract(tft_array *out, summation *s, const view *first_operand) {
    const tft_dim_t *sizes = s->equation.sizes;
    for (int i = 0; i < s->count; i++)
        TRY(factor_sum(&s->factors[i], needed_beside(s, i, i), sizes, dtype_working(s->dtype)));
    while (s->count > 1) {
        pairing next = best_pairing(s);
        TRY(multiply_pair(s, next.first, next.second));
    }
    view copy, result = factor_view(s->factors, &s->equation.result, sizes);
    if (result.dtype == s->dtype && result.storage != first_operand->storage)
        return handle_share(out, &result);
    TRY(copy_as(&copy, &result, s->dtype, view_order(&result)));
    return handle_publish(out, &copy);
}

static tft_status evaluate(tft_array *out, summation *s, const char *text, int count,
                           const tft_array *arrays) {
    const equation *e = &s->equation;
    bool is_empty = false;
    TRY(equation_read(&s->equation, text, count, arrays));
    s->dtype = arrays[0]->dtype;
    for (int i = 0; i < count; i++) {
        TRY(view_check_on(arrays[i], view_device(arrays[0])));
        TRY(dtype_promote(&s->dtype, s->dtype, arrays[i]->dtype));
        is_empty |= view_size(arrays[i]) == 0;
    }
    shape total = {e->result.count};
    for (int axis = 0; axis < total.ndims; axis++) {
        total.dims[axis] = e->sizes[e->result.at[axis]];
        s->of_result |= label_bit(e->result.at[axis]);
    }
    TRY(shape_check(&total));
    if (is_empty) {
        view zeros;
        TRY(view_allocate_on(&zeros, &total, s->dtype, ROW_MAJOR, view_device(arrays[0])));
        TRY(view_keep_if(&zeros, fill(&zeros, tft_int(0))));
        return handle_publish(out, &zeros);
    }
    for (; s->count < count; s->count++)
        factor_of(&s->factors[s->count], arrays[s->count], &e->operands[s->count]);
    return contract(out, s, arrays[0]);
}

static tft_status einsum(tft_array *out, const char *text, int count, const tft_array *arrays) {
    void *memory;
    REQUIRE(out);
    REQUIRE(text);
    if (count < 1 || count > MAX_EINSUM_OPERANDS)
        return FAIL(TFT_ERR_ARGUMENT, "takes 1 to %d operands, not %d", MAX_EINSUM_OPERANDS, count);
    REQUIRE(arrays);
    for (int i = 0; i < count; i++) REQUIRE(arrays[i]);
    TRY(record_allocate(&memory, sizeof(summation) + (size_t)count * sizeof(factor)));
    summation *s = memory;
    s->count = 0;
    s->of_result = 0;
    tft_status status = evaluate(out, s, text, count, arrays);
    for (int i = 0; i < s->count; i++) storage_release(s->factors[i].first.storage);
    free(s);
    return status;
}

tft_status tft_einsum(tft_array *out, const char *text, int count, const tft_array *arrays) {
    return named("einsum", einsum(out, text, count, arrays));
}
