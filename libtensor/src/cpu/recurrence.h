/* The steps of a recurrent layer on the CPU, and their gradients. */
#pragma once

#include "command/command.h"

tft_status cpu_recurrence(const view *const *outputs, const view *const *inputs,
                          const recurrence_parameters *, command_memo *memo);
tft_status cpu_recurrence_vjp(const view *const *outputs, const view *const *inputs,
                              const recurrence_parameters *);
