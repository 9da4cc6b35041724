/* The stable order of a row that has only two distinct keys, as a mask has. */
#pragma once

#include "cpu/keys.h"

/* Returns false, with nothing written, if there is a third. `scratch` holds a byte for each. */
bool partition_order(int64_t *out, const void *elements, int64_t length, const key_code *code,
                     key_survey survey, void *scratch, int threads);
