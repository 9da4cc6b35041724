/* A command's parameters as 64-bit words, one for each field, which is how files hold them. */
#pragma once

#include "command/command.h"

enum { MAX_PARAMETER_WORDS = 64 };

/* Returns how many words there are, leaving out any zeros at the end. */
int parameters_to_words(uint64_t words[MAX_PARAMETER_WORDS], command_kind kind,
                        const void *parameters);

/* Fields beyond the words are 0. False if there are too many words, or one does not fit its field.
 */
bool parameters_from_words(void *parameters, command_kind kind, const uint64_t *words, int count);

/* Whether the parameters begin with a random_stream. */
bool kind_draws(command_kind kind);
