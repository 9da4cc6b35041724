/* Random values that take a varying number of random bits. */
#pragma once

#include "command/parameters.h"

tft_status cpu_variates(const view *out, const view *const *parameters, const variate_parameters *);
