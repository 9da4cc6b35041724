/* Running sums and products on the CPU. */
#pragma once

#include "command/parameters.h"

tft_status cpu_scan(const view *totals, const view *terms, int axis, reduce_op kind);
