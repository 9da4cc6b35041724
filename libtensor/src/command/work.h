/* How long a command can take, for whoever must bound that before it runs. */
#pragma once

#include "command/command.h"

/* Its operations on elements, such as multiply-adds, to within a constant or logarithmic factor.
 * It must be valid, and its storages are not followed. */
double command_work(const command *c);
