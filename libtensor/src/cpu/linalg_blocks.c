/* Each command of linear algebra in terms of the blocked factorisations. */
#include "cpu/factors.h"
#include "cpu/linalg_methods.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

void kept_lu_free(kept_lu *kept) {
    buffer_free(kept->factors.data);
    buffer_free(kept->pivots);
}

static tft_status factor_into(kept_lu *kept, const linalg_problem *p, int64_t index) {
    block a = matrix_number(p->a, index);
    if (kept->is_filled && p->a.step == 0) return TFT_OK;
    if (!kept->factors.data) TRY(block_allocate(&kept->factors, a.dtype, a.rows, a.rows));
    if (!kept->pivots)
        TRY(buffer_allocate((void **)&kept->pivots, (size_t)(2 * a.rows) * sizeof(int64_t), NULL));
    kept->order = kept->pivots + a.rows;
    block_copy(kept->factors, a);
    TRY(factor_lu(kept->factors, kept->pivots));
    TRY(order_of_swaps(kept->order, a.rows, kept->pivots, a.rows));
    kept->is_filled = true;
    return TFT_OK;
}

static tft_status solve(block x, block b, const kept_lu *lu) {
    if (has_zero_on_diagonal(lu->factors)) return TFT_ERR_LINALG;
    if (!b.data) return invert_lu(x, lu->factors, lu->pivots);
    block_copy_rows(x, b, lu->order);
    TRY(solve_triangular(lu->factors, x, false, true));
    return solve_triangular(lu->factors, x, true, false);
}

static void multiply_diagonal(const linalg_problem *p, int64_t index, const kept_lu *lu) {
    long_product determinant = EMPTY_PRODUCT;
    for (int64_t i = 0; i < lu->factors.rows; i++) {
        double parts[2], sign = lu->pivots[i] == i ? 1 : -1;
        block_read(parts, lu->factors, i, i);
        long_product_multiply(&determinant, sign * parts[0], sign * parts[1]);
    }
    store_determinant(p, index, &determinant);
}

tft_status run_in_blocks(const linalg_problem *p, int64_t index, kept_lu *kept) {
    block a = matrix_number(p->a, index), b = matrix_number(p->b, index);
    block out = matrix_number(p->outputs[0], index), other = matrix_number(p->outputs[1], index);
    switch (p->kind) {
    case COMMAND_LU: block_copy(out, a); return factor_lu(out, (int64_t *)other.data);
    case COMMAND_DET:
        TRY(factor_into(kept, p, index));
        multiply_diagonal(p, index, kept);
        return TFT_OK;
    case COMMAND_SOLVE: TRY(factor_into(kept, p, index)); return solve(out, b, kept);
    case COMMAND_SUBSTITUTE:
        if (!p->options.unit_diagonal && has_zero_on_diagonal(a)) return TFT_ERR_LINALG;
        block_copy(out, b);
        return solve_triangular(a, out, p->options.upper, p->options.unit_diagonal);
    case COMMAND_CHOLESKY: return factor_cholesky(out, a);
    default: return factor_qr(out, other, a);
    }
}
