/* Runs a GPU's command on the CPU, whatever its kind. */
#pragma once

#include "command/command.h"

/* Inputs that are on the CPU already are read where they lie. */
tft_status run_on_host(const command *c);
