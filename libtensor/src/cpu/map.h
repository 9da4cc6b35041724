/* Runs an element-wise program on the CPU. */
#pragma once

#include "program/program.h"

/* The target has the program's shape and dtype. All views must have been acquired, and writing the
 * target must not disturb an input. If it fails, nothing has been written. */
tft_status cpu_map(const program *p, const view *target);
