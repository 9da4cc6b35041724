#include "command/command.h"

#include <string.h>

#define COMMAND_INFO(KIND, name, outputs, bytes) {#name, outputs, bytes},

const command_info command_infos[COMMAND_KIND_COUNT] = {COMMAND_KINDS(COMMAND_INFO)};

void command_selection(selection *out, const command *c) {
    const selection_parameters *p = c->parameters;
    out->whole = c->kind == COMMAND_GATHER ? c->inputs.at[0] : c->outputs.at[0];
    out->base = *out->whole;
    out->base.shape = c->inputs.at[1]->shape;
    out->base.offset += p->base_offset;
    memcpy(out->base.strides, p->base_strides, sizeof p->base_strides);
    out->count = c->inputs.count - 1;
    out->may_repeat = p->may_repeat;
    out->combine = p->combine;
    for (int k = 0; k < out->count; k++) {
        out->arrays[k].positions = *c->inputs.at[1 + k];
        out->arrays[k].extent = p->arrays[k].extent;
        out->arrays[k].stride = p->arrays[k].stride;
    }
}
