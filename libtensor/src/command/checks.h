/* Checks of the CPU's commands that ops/ did not build, such as those of a file. */
#pragma once

#include "command/command.h"

bool file_can_hold(command_kind kind);

/* Gives TFT_ERR_FORMAT unless the command is safe to run. Each view must already have a valid dtype
 * and shape, and be aligned and inside its storage. It compares storages and never follows them. */
tft_status command_check(const command *c);

/* For a command that has passed the above and is about to run. It gives TFT_ERR_INDEX for a bad
 * value among those that decide addresses and that the kernels trust. */
tft_status command_check_values(const command *c);
