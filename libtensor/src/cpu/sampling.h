/* Random integers: uniform ones, and positions drawn by weight. */
#pragma once

#include "command/parameters.h"

void cpu_randint(int64_t *out, int64_t count, const randint_parameters *p);

tft_status cpu_multinomial(const view *out, const view *weights, const multinomial_parameters *p);
