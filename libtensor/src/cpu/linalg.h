/* Runs the commands of linear algebra, over a batch of matrices. */
#pragma once

#include "command/command.h"

tft_status cpu_linalg(const command *c);
tft_status cpu_row_order(const view *order, const view *pivots);
