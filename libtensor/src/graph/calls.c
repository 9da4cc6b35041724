/* The public calls on a graph that exists. */
#include <stdlib.h>

#include "core/handle.h"
#include "core/overlap.h"
#include "graph/plan.h"
#include "graph/run.h"
#include "ops/copy.h"
#include "runtime/status.h"

tft_status check_arrays(const char *name, int count, const tft_array *arrays) {
    if (count < 0 || (count > 0 && !arrays))
        return FAIL(TFT_ERR_ARGUMENT, "%s is null, or their number is negative", name);
    for (int i = 0; i < count; i++)
        if (!arrays[i]) return FAIL(TFT_ERR_ARGUMENT, "%s[%d] is null", name, i);
    return TFT_OK;
}

static tft_status check_input(const graph *g, int index, const view *given) {
    const view *wanted = &g->layouts.at[g->inputs.at[index].layout];
    if (given->dtype != wanted->dtype)
        return FAIL(TFT_ERR_TYPE, "input %d must be %s, not %s", index, dtype_name(wanted->dtype),
                    dtype_name(given->dtype));
    if (!shape_equal(&given->shape, &wanted->shape))
        return FAIL(TFT_ERR_SHAPE, "input %d must have shape %s, not %s", index,
                    SHAPE_TEXT(&wanted->shape), SHAPE_TEXT(&given->shape));
    return view_check_on(given, g->buffers.at[g->inputs.at[index].buffer].device);
}

/* A copy with the strides that were captured, if the input's own differ. */
static tft_status laid_out(tft_array *out, const graph *g, int index, const view *given) {
    view copy = g->layouts.at[g->inputs.at[index].layout];
    if (view_same_strides(given, &copy) || view_size(given) == 0) return handle_share(out, given);
    if (view_overlaps_itself(&copy))
        return FAIL(TFT_ERR_ARGUMENT, "input %d must repeat its elements as the one captured did",
                    index);
    byte_range range = view_byte_range(&copy);
    copy.offset = -range.low;
    TRY(storage_allocate(&copy.storage, (size_t)(range.high - range.low), view_device(given)));
    TRY(view_keep_if(&copy, assign(&copy, given)));
    return handle_publish(out, &copy);
}

static tft_status run_on_copies(tft_array *outputs, graph *g, const tft_array *inputs,
                                tft_array *copies) {
    bool fits;
    tft_array *made = copies + g->inputs.count;
    for (int i = 0; i < g->inputs.count; i++) TRY(laid_out(&copies[i], g, i, inputs[i]));
    TRY(graph_replay(&fits, made, g, copies, NULL));
    if (!fits)
        return FAIL(TFT_ERR_ARGUMENT, "the inputs must share memory, with each other and with the "
                                      "graph's weights, as those captured did");
    for (int i = 0; i < g->inputs.count; i++)
        if (g->buffers.at[g->inputs.at[i].buffer].is_written) TRY(assign(inputs[i], copies[i]));
    for (int i = 0; i < g->outputs.count; i++) {
        outputs[i] = made[i];
        made[i] = NULL;
    }
    return TFT_OK;
}

static tft_status run(tft_array *outputs, int noutputs, graph *g, int ninputs,
                      const tft_array *inputs) {
    bool fits;
    tft_array *copies;
    if (!g) return FAIL(TFT_ERR_ARGUMENT, "graph is null");
    if (ninputs != g->inputs.count || noutputs != g->outputs.count)
        return FAIL(TFT_ERR_ARGUMENT, "the graph has %d inputs and %d outputs, not %d and %d",
                    g->inputs.count, g->outputs.count, ninputs, noutputs);
    if (g->number_count > 0) return FAIL(TFT_ERR_ARGUMENT, "the graph needs its optimiser");
    if (noutputs > 0) REQUIRE(outputs);
    TRY(check_arrays("inputs", ninputs, inputs));
    TRY(graph_replay(&fits, outputs, g, inputs, NULL));
    if (fits) return TFT_OK;
    for (int i = 0; i < ninputs; i++) TRY(check_input(g, i, inputs[i]));
    TRY(allocate_zeros(&copies, ninputs + noutputs, sizeof *copies));
    tft_status status = run_on_copies(outputs, g, inputs, copies);
    for (int i = 0; i < ninputs + noutputs; i++) tft_release(copies[i]);
    free(copies);
    return status;
}

static tft_status get_counts(tft_graph_counts *out, const graph *g) {
    REQUIRE(out);
    if (!g) return FAIL(TFT_ERR_ARGUMENT, "graph is null");
    *out = (tft_graph_counts){g->inputs.count, g->outputs.count, g->plan->command_count,
                              graph_working_bytes(g), graph_work(g)};
    return TFT_OK;
}

static tft_status get_input(tft_dtype *dtype, int *ndims, tft_dim_t *dims, const graph *g,
                            int index) {
    REQUIRE(dtype);
    REQUIRE(ndims);
    REQUIRE(dims);
    if (!g) return FAIL(TFT_ERR_ARGUMENT, "graph is null");
    if (index < 0 || index >= g->inputs.count)
        return FAIL(TFT_ERR_INDEX, "%d is out of range for %d inputs", index, g->inputs.count);
    const view *v = &g->layouts.at[g->inputs.at[index].layout];
    *dtype = v->dtype;
    *ndims = v->shape.ndims;
    for (int axis = 0; axis < TFT_MAX_RANK; axis++)
        dims[axis] = axis < *ndims ? v->shape.dims[axis] : 1;
    return TFT_OK;
}

tft_status tft_graph_run(tft_array *outputs, int noutputs, tft_graph g, int ninputs,
                         const tft_array *inputs) {
    return named("graph_run", run(outputs, noutputs, g, ninputs, inputs));
}

tft_status tft_graph_get_counts(tft_graph_counts *out, tft_graph g) {
    return named("graph_get_counts", get_counts(out, g));
}

tft_status tft_graph_get_input(tft_dtype *dtype, int *ndims, tft_dim_t dims[TFT_MAX_RANK],
                               tft_graph g, int index) {
    return named("graph_get_input", get_input(dtype, ndims, dims, g, index));
}
