/* Orders positions by counting, which beats comparing when the keys take few values. */
#pragma once

#include "cpu/keys.h"

/* The bytes of scratch space that a row needs, in whole cache lines. */
int64_t tally_room(int64_t length, int threads);

/* Writes the stable order of a row; or returns false, having found too many values. */
bool tally_order(int64_t *out, const void *elements, int64_t length, const key_code *code,
                 key_survey survey, void *scratch, int threads);
