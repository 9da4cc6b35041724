/* The check of each kind of command, and what those share.
 *
 * What passes must be safe in cpu/backend.c whatever the values, must fill every output unless its
 * kind UPDATES, and must need scratch memory only in proportion to its operands' memory. Before any
 * of these is called, command_check() has checked the program. Afterwards it checks that no output
 * overlaps itself or another operand. */
#pragma once

#include "command/checks.h"
#include "runtime/status.h"

typedef tft_status command_checker(const command *c);

/* checks_programs.c */
command_checker check_map_command, check_reduce_command, check_rows_command;

/* checks_factories.c */
command_checker check_range_command, check_random_command, check_randint_command,
    check_variates_command, check_multinomial_command;

/* checks_products.c */
command_checker check_matmul_command, check_conv_command, check_conv_weight_command,
    check_quantize_command, check_dequantize_command, check_block_linear_command,
    check_block_matmul_command;

/* checks_images.c */
command_checker check_norm_command, check_norm_vjp_command, check_resample_command,
    check_unpool_command, check_tap_tables;

/* checks_filters.c */
command_checker check_linear_filter_command, check_rank_filter_command, check_warp_command;

/* checks_statistics.c */
command_checker check_nan_extreme_command, check_histogram_command, check_quantile_command;

/* checks_sequences.c */
command_checker check_attention_command, check_attention_vjp_command, check_recurrence_command,
    check_recurrence_vjp_command, check_step_starts;

/* checks_linalg.c */
command_checker check_lu_command, check_row_order_command, check_solve_command,
    check_substitute_command, check_cholesky_command, check_det_command, check_qr_command,
    check_svd_command, check_eig_command;
#define check_lstsq_command check_substitute_command
#define check_eigh_command check_eig_command

/* checks_signals.c */
command_checker check_fft_command, check_sliding_dots_command, check_overlap_save_command;

/* checks_indexing.c */
command_checker check_check_indices_command, check_require_command, check_gather_command,
    check_scatter_command, check_masked_scatter_command, check_count_true_command,
    check_scan_command;
#define check_scatter_add_command check_scatter_command
#define check_scatter_reduce_command check_scatter_command

/* checks_sorting.c */
command_checker check_sort_command, check_topk_command, check_searchsorted_command,
    check_isin_command, check_partition_command;
#define check_argpartition_command check_partition_command
#define check_argsort_command check_sort_command

/* Graphs hold none of these. */
#define check_tiny_map_command NULL
#define check_zero_command NULL
#define check_memcpy_command NULL
#define check_masked_gather_command NULL
#define check_nonzero_command NULL
#define check_unique_command NULL

#define DEMAND(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) return unmet_demand(#condition);                                         \
    } while (0)

__attribute__((cold)) tft_status unmet_demand(const char *condition);

tft_status check_program(const program *p);

/* The patterns have a character for each operand: x if it must be there, o if it may, and - if it
 * must be NULL. */
bool has_operands(const command *c, const char *outputs, const char *inputs);

/* Whether it has no gaps, in row-major order or in any. */
bool is_dense(const view *v);
bool is_gapless(const view *v);

/* Whether it is dense, with that dtype and size, or that shape. One that is absent passes. */
bool is_dense_of(const view *v, tft_dtype dtype, int64_t size);
bool is_dense_as(const view *v, tft_dtype dtype, shape s);

/* The product of sizes, or -1 if one is not positive or that is too large. */
#define PRODUCT(...)                                                                               \
    checked_product(COUNT_OF(((const int64_t[]){__VA_ARGS__})), (const int64_t[]){__VA_ARGS__})
int64_t checked_product(int count, const int64_t *sizes);

/* A view that repeats its elements can be huge at no cost. This says whether scratch memory for so
 * many elements is small, or no more than the view's own memory. */
bool is_justified(int64_t elements, const view *v);

static inline bool is_between(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}
static inline bool is_float32_or_64(tft_dtype dtype) {
    return dtype == TFT_F32 || dtype == TFT_F64;
}
/* Half precision does not pass. */
static inline bool is_dense_real(const view *v) {
    return kind_of(v->dtype) != KIND_COMPLEX && dtype_working(v->dtype) == v->dtype && is_dense(v);
}
static inline bool can_cast(tft_dtype from, tft_dtype to) {
    return from == to || kernels.of[from].cast_to[to];
}
static inline shape matrix_of_dims(int64_t rows, int64_t columns) {
    return (shape){2, {rows, columns}};
}

/* The view must have such an axis. */
static inline int64_t last_dim(const view *v) { return v->shape.dims[v->shape.ndims - 1]; }
static inline int64_t row_count(const view *v) { return v->shape.dims[v->shape.ndims - 2]; }
