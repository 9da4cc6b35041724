#define UNIT u16
#define INTEGER_BITS 16
#define IS_SIGNED 0
#include "kernels/templates/integer.inc"
