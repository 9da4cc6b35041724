/* COMMAND_CONV and COMMAND_CONV_WEIGHT. */
#pragma once

#include "command/parameters.h"

tft_status cpu_convolve(const view *y, const view *x, const view *w, const view *bias,
                        const conv_parameters *given);
tft_status cpu_conv_weight_gradient(const view *w, const view *x, const view *y,
                                    const conv_parameters *given);
