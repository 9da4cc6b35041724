/* COMMAND_MATMUL on the CPU. */
#pragma once

#include "command/command.h"

tft_status cpu_matmul(const command *call);
