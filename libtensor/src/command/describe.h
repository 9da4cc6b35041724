/* What a command computes, for a person to read. */
#pragma once

#include "command/command.h"

enum { MAX_DESCRIBED_ARRAYS = 2 * MAX_LISTED_VIEWS + MAX_INPUTS };

typedef struct {
    char expression[4096]; /* its inputs are a, b and so on */
    int input_count, output_count;
    tft_profile_array arrays[MAX_DESCRIBED_ARRAYS]; /* the inputs, and then the outputs */
} command_description;

/* For a command that has run. A kind with no case of its own reads as "name(a, b)". */
void describe_command(command_description *out, const command *c);
