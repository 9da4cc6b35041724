/* Unpacks each kind of command for the file that runs it. */
#include "cpu/backend.h"

#include <string.h>

#include "cpu/attention.h"
#include "cpu/channel_norms.h"
#include "cpu/convolution.h"
#include "cpu/fft.h"
#include "cpu/fill.h"
#include "cpu/filters.h"
#include "cpu/gather_scatter.h"
#include "cpu/linalg.h"
#include "cpu/map.h"
#include "cpu/overlap_save.h"
#include "cpu/masks.h"
#include "cpu/matmul.h"
#include "cpu/quantized.h"
#include "cpu/recurrence.h"
#include "cpu/reduce.h"
#include "cpu/resample.h"
#include "cpu/rows.h"
#include "cpu/sampling.h"
#include "cpu/scan.h"
#include "cpu/search.h"
#include "cpu/ranks.h"
#include "cpu/sets.h"
#include "cpu/sliding_dots.h"
#include "cpu/sort.h"
#include "cpu/statistics.h"
#include "cpu/topk.h"
#include "cpu/unpool.h"
#include "cpu/variates.h"
#include "runtime/status.h"

static void *data_or_null(const view *v) { return v ? view_data(v) : NULL; }

/* ---- Element-wise ---- */

static tft_status run_map(const command *c) {
    view copies[MAX_LISTED_VIEWS];
    return cpu_map(c->program, command_targets(copies, c));
}

static tft_status run_tiny_map(const command *c) {
    cpu_map_tiny(c->outputs.at[0], c->inputs.at, c->parameters);
    return TFT_OK;
}

/* Fresh pages are zero already, and cost nothing until they are touched. */
static tft_status run_zero(const command *c) {
    const view *out = c->outputs.at[0];
    if (!out->storage->zeroed && view_size(out) > 0) cpu_zero(view_data(out), view_bytes(out));
    return TFT_OK;
}

static tft_status run_range(const command *c) {
    const range_parameters *p = c->parameters;
    const view *out = c->outputs.at[0];
    if (p->dtype == TFT_F64)
        cpu_float_range(view_data(out), out->dtype, view_size(out), p->start.f64[0],
                        p->step.f64[0]);
    else
        cpu_integer_range(view_data(out), out->dtype, view_size(out), p->start.words[0],
                          p->step.words[0], p->dtype);
    return TFT_OK;
}

static tft_status run_random(const command *c) {
    const random_parameters *p = c->parameters;
    const view *out = c->outputs.at[0];
    (p->is_normal ? cpu_normal : cpu_uniform)(view_data(out), out->dtype, view_size(out),
                                              p->stream);
    return TFT_OK;
}

static tft_status run_randint(const command *c) {
    const view *out = c->outputs.at[0];
    cpu_randint((int64_t *)view_data(out), view_size(out), c->parameters);
    return TFT_OK;
}

static tft_status run_multinomial(const command *c) {
    return cpu_multinomial(c->outputs.at[0], c->inputs.at[0], c->parameters);
}

static tft_status run_variates(const command *c) {
    return cpu_variates(c->outputs.at[0], c->inputs.at, c->parameters);
}

static tft_status run_memcpy(const command *c) {
    const view *out = c->outputs.at[0], *in = c->inputs.at[0];
    if (view_size(out) == 0) return TFT_OK;
    int ndims = out->shape.ndims;
    if (ndims > 2 || (view_is_dense(out, ROW_MAJOR) && view_is_dense(in, ROW_MAJOR)))
        memcpy(view_data(out), view_data(in), view_bytes(out));
    else
        mover(dtype_width(out->dtype))
            ->copy(view_data(out), (steps){out->strides[0], out->strides[ndims - 1]}, view_data(in),
                   (steps){in->strides[0], in->strides[ndims - 1]},
                   ndims == 2 ? (size_t)out->shape.dims[0] : 1, (size_t)out->shape.dims[ndims - 1]);
    return TFT_OK;
}

/* ---- Reductions, rows and products ---- */

static tft_status run_reduce(const command *c) {
    const reduce_parameters *p = c->parameters;
    return cpu_reduce(view_data(c->outputs.at[0]), c->program, p->kind, &p->plan);
}

static tft_status run_count_true(const command *c) {
    mask_count counted;
    cpu_count_mask(&counted, c->inputs.at[0]);
    *(int64_t *)view_data(c->outputs.at[0]) = counted.total;
    return TFT_OK;
}

static tft_status run_nan_extreme(const command *c) {
    return cpu_nan_extreme(c->outputs.at[0], c->inputs.at[0], *(const bool *)c->parameters);
}

static tft_status run_histogram(const command *c) {
    return cpu_histogram(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->inputs.at[2]);
}

static tft_status run_scan(const command *c) {
    const scan_parameters *p = c->parameters;
    return cpu_scan(c->outputs.at[0], c->inputs.at[0], p->axis, p->kind);
}

static tft_status run_rows(const command *c) {
    const rows_parameters *p = c->parameters;
    norm_parameters norm = {data_or_null(c->inputs.at[0]), data_or_null(c->inputs.at[1]),
                            p->epsilon};
    return cpu_rows(view_data(c->outputs.at[0]), c->program, p->order, p->length, p->function,
                    &norm);
}

static tft_status run_matmul(const command *c) { return cpu_matmul(c); }

static tft_status run_conv(const command *c) { return cpu_convolve(c); }

static tft_status run_conv_weight(const command *c) {
    const view *const *in = c->inputs.at;
    return cpu_conv_weight_gradient(c->outputs.at[0], in[0], in[1], c->parameters);
}

/* ---- Images ---- */

static tft_status run_norm(const command *c) {
    return cpu_channel_norm(c->outputs.at, c->inputs.at, c->parameters,
                            c->kind == COMMAND_NORM_VJP);
}

#define run_norm_vjp run_norm

static tft_status run_resample(const command *c) {
    return cpu_resample(c->outputs.at[0], c->inputs.at, c->parameters);
}

static tft_status run_linear_filter(const command *c) {
    return cpu_linear_filter(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->parameters);
}

static tft_status run_rank_filter(const command *c) {
    return cpu_rank_filter(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->parameters);
}

static tft_status run_warp(const command *c) {
    return cpu_warp(c->outputs.at[0], c->inputs.at, c->parameters);
}

static tft_status run_unpool(const command *c) {
    return cpu_unpool(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->parameters);
}

/* ---- Attention ---- */

static tft_status run_attention(const command *c) {
    return cpu_attention(c->outputs.at, c->inputs.at, c->parameters);
}

static tft_status run_attention_vjp(const command *c) {
    return cpu_attention_vjp(c->outputs.at, c->inputs.at, c->parameters);
}

/* ---- Recurrent layers ---- */

static tft_status run_recurrence(const command *c) {
    return cpu_recurrence(c->outputs.at, c->inputs.at, c->parameters, c->memo);
}

static tft_status run_recurrence_vjp(const command *c) {
    return cpu_recurrence_vjp(c->outputs.at, c->inputs.at, c->parameters);
}

/* ---- Linear algebra ---- */

#define run_lu cpu_linalg
#define run_solve cpu_linalg
#define run_substitute cpu_linalg
#define run_det cpu_linalg
#define run_cholesky cpu_linalg
#define run_qr cpu_linalg
#define run_lstsq cpu_linalg
#define run_svd cpu_linalg
#define run_eigh cpu_linalg
#define run_eig cpu_linalg

static tft_status run_row_order(const command *c) {
    return cpu_row_order(c->outputs.at[0], c->inputs.at[0]);
}

/* ---- Quantised weights ---- */

static const block_traits *traits_of(const command *c) {
    return &kernels.blocks[*(const tft_block_format *)c->parameters];
}

static tft_status run_quantize(const command *c) {
    cpu_quantize(c->outputs.at[0], c->inputs.at[0], traits_of(c));
    return TFT_OK;
}

static tft_status run_dequantize(const command *c) {
    cpu_dequantize(c->outputs.at[0], c->inputs.at[0], traits_of(c));
    return TFT_OK;
}

static tft_status run_block_linear(const command *c) {
    return cpu_block_linear(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], traits_of(c));
}

static tft_status run_block_matmul(const command *c) {
    return cpu_block_matmul(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], traits_of(c));
}

/* ---- Indexing ---- */

static tft_status run_require(const command *c) {
    const require_parameters *p = c->parameters;
    return *view_data(c->inputs.at[0]) ? TFT_OK : FAIL(p->status, "%s", p->message);
}

static tft_status run_check_indices(const command *c) {
    return cpu_check_indices(c->inputs.at[0], *(const tft_dim_t *)c->parameters);
}

static tft_status gather_scatter(const command *c, const view *other, indexing_op kind) {
    selection s;
    command_selection(&s, c);
    cpu_gather_scatter(&s, other, kind);
    return TFT_OK;
}

static tft_status run_gather(const command *c) {
    return gather_scatter(c, c->outputs.at[0], GATHER);
}
static tft_status run_scatter(const command *c) {
    return gather_scatter(c, c->inputs.at[0], SCATTER);
}

static tft_status run_scatter_add(const command *c) {
    return gather_scatter(c, c->inputs.at[0], SCATTER_ADD);
}

#define run_scatter_reduce run_scatter_add

static tft_status run_masked_gather(const command *c) {
    const view *source = c->inputs.at[0];
    view *out = command_result(c, 0);
    mask_count counted;
    cpu_count_mask(&counted, c->inputs.at[1]);
    TRY(view_allocate(out, &(shape){1, {counted.total}}, source->dtype, ROW_MAJOR));
    cpu_masked_gather_scatter(&counted, source, out, GATHER);
    return TFT_OK;
}

static tft_status run_masked_scatter(const command *c) {
    mask_count counted;
    view values;
    cpu_count_mask(&counted, c->inputs.at[1]);
    shape selected = {1, {counted.total}};
    TRY(shape_check_broadcasts_to(&c->inputs.at[0]->shape, &selected));
    view_broadcast(&values, c->inputs.at[0], &selected);
    cpu_masked_gather_scatter(&counted, c->outputs.at[0], &values, SCATTER);
    return TFT_OK;
}

static tft_status run_nonzero(const command *c) {
    return cpu_nonzero(command_result(c, 0), c->inputs.at[0]);
}

/* ---- Signals ---- */

static tft_status run_fft(const command *c) {
    return cpu_fft(c->outputs.at[0], c->inputs.at[0], c->parameters);
}

static tft_status run_overlap_save(const command *c) {
    return cpu_overlap_save(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->parameters);
}

static tft_status run_sliding_dots(const command *c) {
    return cpu_sliding_dots(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1],
                            *(const int *)c->parameters);
}

/* ---- Sorting ---- */

static tft_status run_sort(const command *c) {
    const view *in = c->inputs.at[0];
    void *out = view_data(c->outputs.at[0]);
    key_code code = key_code_of(in->dtype, ((const sort_parameters *)c->parameters)->descending);
    int64_t length = in->shape.dims[in->shape.ndims - 1], rows = view_size(in) / length;
    return c->kind == COMMAND_ARGSORT ? cpu_argsort(out, view_data(in), rows, length, &code)
                                      : cpu_sort(out, view_data(in), rows, length, &code);
}

#define run_argsort run_sort

static tft_status run_topk(const command *c) {
    const topk_parameters *p = c->parameters;
    const view *in = c->inputs.at[0], *out = c->outputs.at[0];
    key_code code = key_code_of(in->dtype, p->descending);
    int64_t length = in->shape.dims[in->shape.ndims - 1], rows = view_size(in) / length;
    return cpu_topk((int64_t *)view_data(out), view_data(in), rows, length, &code, p->k,
                    view_size(out) == rows);
}

static tft_status run_partition(const command *c) {
    return cpu_partition(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1],
                         c->kind == COMMAND_ARGPARTITION);
}

#define run_argpartition run_partition

static tft_status run_quantile(const command *c) {
    return cpu_quantile(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->parameters);
}

static tft_status run_searchsorted(const command *c) {
    const search_parameters *p = c->parameters;
    const view *sorted = c->inputs.at[0], *values = c->inputs.at[1];
    int64_t *places = (int64_t *)view_data(c->outputs.at[0]), count = view_size(values);
    key_code code = key_code_of(sorted->dtype, false);
    sorted_vector vector = {view_data(sorted), view_size(sorted), sorted->strides[0],
                            data_or_null(c->inputs.at[2])};
    TRY(cpu_searchsorted(places, view_data(values), count, vector, &code, p->right));
    /* A value that wrapped has its top bit set, and lies beyond all that the vector can hold. */
    for (int64_t i = 0; p->values_wrap && i < count; i++)
        if (((const int64_t *)view_data(values))[i] < 0)
            places[i] = sorted->dtype == TFT_U64 ? 0 : vector.length;
    return TFT_OK;
}

static tft_status run_isin(const command *c) {
    return cpu_membership(c->outputs.at[0], c->inputs.at[0], c->inputs.at[1], c->parameters);
}

static tft_status run_unique(const command *c) {
    view *results[UNIQUE_OUTPUTS];
    for (int which = 0; which < UNIQUE_OUTPUTS; which++) results[which] = command_result(c, which);
    return cpu_unique(results, c->inputs.at[0]);
}

const backend cpu_backend = {{COMMAND_KINDS(BACKEND_ENTRY)}};
