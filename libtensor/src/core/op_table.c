#include "core/op_table.h"

#define DESCRIBE(NAME, name, form, takes, rule, cost, ...)                                         \
    [TFT_OP_##NAME] = {#name, ARITY_##form, takes, rule, cost},

const op_info op_infos[OP_COUNT] = {OP_TABLE(DESCRIBE)};

/* A row must say how it is computed in just those kinds that its operands can be promoted to. */
enum { IS_COMPUTED_K = 1, IS_COMPUTED_V = 1, IS_COMPUTED_L = 1, IS_COMPUTED__ = 0 };

#define PROMOTED_KINDS(takes, rule)                                                                \
    (rule == RULE_LOGICAL ? BOOLS : rule == RULE_INEXACT ? takes & ~BITS : takes)

#define CHECK_KINDS(NAME, name, form, takes, rule, cost, b, i, f, c)                               \
    _Static_assert((IS_COMPUTED_##b << KIND_BOOL | IS_COMPUTED_##i << KIND_INTEGER |               \
                    IS_COMPUTED_##f << KIND_FLOAT | IS_COMPUTED_##c << KIND_COMPLEX) ==            \
                       PROMOTED_KINDS(takes, rule),                                                \
                   #name " is not computed in the kinds that it takes");

OP_TABLE(CHECK_KINDS)
