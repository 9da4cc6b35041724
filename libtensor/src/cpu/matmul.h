/* COMMAND_MATMUL, in the terms of gemm.h. */
#pragma once

#include "command/parameters.h"

tft_status cpu_matmul(const view *c, const view *a, const view *b, const view *addend,
                      const matmul_parameters *given);
