#include "command/rewriting.h"

static int tiny_value(program *p, const command *c) {
    const tiny_map_parameters *given = c->parameters;
    int values[2] = {0}, last = c->inputs.count - 1;
    for (int i = 0; i <= last; i++)
        values[i] = c->inputs.at[i] ? program_load(p, c->inputs.at[i])
                                    : program_constant(p, &given->constants[i], given->dtype);
    return program_binary(p, given->op, values[0], values[last]);
}

command command_as_map(program *p, const command *c) {
    const view *out = c->outputs.at[0];
    program_begin(p, &out->shape);
    program_finish(p, c->kind == COMMAND_TINY_MAP ? tiny_value(p, c)
                      : c->kind == COMMAND_ZERO   ? program_number(p, 0, out->dtype)
                                                  : program_load(p, c->inputs.at[0]));
    return (command){COMMAND_MAP, c->device, c->outputs, .program = p};
}
