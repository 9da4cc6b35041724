#include "core/op_table.h"

#define DESCRIBE(NAME, name, form, takes, rule, cost)                                              \
    [TFT_OP_##NAME] = {#name, ARITY_##form, takes, rule, cost},

const op_info op_infos[OP_COUNT] = {OP_TABLE(DESCRIBE)};
