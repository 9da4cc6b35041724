/* Attention on the CPU. command/parameters.h describes the operands. */
#pragma once

#include "command/parameters.h"

tft_status cpu_attention(const view *const *outputs, const view *const *inputs,
                         const attention_parameters *);
tft_status cpu_attention_vjp(const view *const *outputs, const view *const *inputs,
                             const attention_parameters *);
