#pragma once

#include "command/parameters.h"

tft_status cpu_overlap_save(const view *out, const view *signal, const view *spectrum,
                            const overlap_save_parameters *p);
