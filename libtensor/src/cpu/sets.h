/* COMMAND_UNIQUE and COMMAND_ISIN, in any dtype. */
#pragma once

#include "command/parameters.h"

/* Allocates the results that are not NULL. */
tft_status cpu_unique(view *const results[UNIQUE_OUTPUTS], const view *dense);

tft_status cpu_membership(const view *flags, const view *values, const view *set,
                          const isin_parameters *given);
