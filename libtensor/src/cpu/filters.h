/* The commands that filter images, and that sample them at coordinates. */
#pragma once

#include "command/parameters.h"

tft_status cpu_linear_filter(const view *out, const view *in, const view *weights,
                             const weighing_parameters *);

tft_status cpu_rank_filter(const view *out, const view *in, const view *footprint,
                           const ranking_parameters *);

tft_status cpu_warp(const view *out, const view *const *inputs, const warp_parameters *);
