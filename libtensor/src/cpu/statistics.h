/* Histograms, and extremes that pass over NaN. */
#pragma once

#include "command/parameters.h"

tft_status cpu_histogram(const view *out, const view *values, const view *edges,
                         const view *weights);

tft_status cpu_nan_extreme(const view *out, const view *in, bool is_greatest);
