/* COMMAND_CONV and COMMAND_CONV_WEIGHT. */
#pragma once

#include "command/command.h"

tft_status cpu_convolve(const command *c);
tft_status cpu_conv_weight_gradient(const view *w, const view *x, const view *y,
                                    const conv_parameters *given);
