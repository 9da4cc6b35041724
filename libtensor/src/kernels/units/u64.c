#define UNIT u64
#define INTEGER_BITS 64
#define IS_SIGNED 0
#include "kernels/templates/integer.inc"
