/* Batch, instance and group norms on the CPU, and their gradients. */
#pragma once

#include "command/parameters.h"

tft_status cpu_channel_norm(const view *const *outputs, const view *const *inputs,
                            const channel_parameters *, bool is_backward);
