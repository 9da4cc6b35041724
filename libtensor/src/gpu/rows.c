/* softmax, log_softmax, logsumexp, layer_norm and rms_norm along rows. */
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/sources.h"

_Static_assert(ROW_SOFTMAX == 0 && ROW_LOGSUMEXP == 2 && ROW_LAYER_NORM == 3 && ROW_RMS_NORM == 4,
               "rows.cl numbers the functions");

static const kernel_form form = {
    {rows_text}, "TARGET, WEIGHT, BIAS", "rows, length, lanes, has_weight, has_bias, epsilon", 3, 6,
    false};

tft_status gpu_rows(const view *results, const program *p, axis_order order, int64_t length,
                    row_function function, const view *weight, const view *bias, double epsilon) {
    int64_t rows = shape_size(&p->shape) / length, lanes = lanes_for(ceil_div(length, 8));
    int64_t epsilon_bits = (int64_t)cell_of(epsilon, results->dtype).words[0];
    return launch(&(kernel_job){&form,
                                (int)function,
                                results->dtype,
                                p,
                                order,
                                {results, weight, bias},
                                {rows, length, lanes, weight != NULL, bias != NULL, epsilon_bits},
                                ceil_div(rows, GROUP_SIZE / lanes)});
}
