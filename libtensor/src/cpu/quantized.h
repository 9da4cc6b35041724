/* Conversions to and from blocks, and products with them. See command/parameters.h. */
#pragma once

#include "core/view.h"
#include "kernels/kernels.h"

void cpu_quantize(const view *blocks, const view *values, const block_traits *format);
void cpu_dequantize(const view *values, const view *blocks, const block_traits *format);

tft_status cpu_block_linear(const view *c, const view *a, const view *w,
                            const block_traits *format);
tft_status cpu_block_matmul(const view *c, const view *a, const view *w,
                            const block_traits *format);
