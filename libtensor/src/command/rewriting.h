/* Commands in other words. */
#pragma once

#include "command/command.h"

/* The MAP that does what a TINY_MAP, a ZERO or the CPU's MEMCPY does. It fills `p`. */
command command_as_map(program *p, const command *c);
