/* The assembler reads the files in, so they stay plain source and nothing is generated. */
#include "gpu/sources.h"

/* clang-format off */
#define EMBED_FROM(folder, name) \
    __asm__(".pushsection .rodata\n" \
            ".globl " #name "_text\n" \
            ".hidden " #name "_text\n" \
            #name "_text: .incbin \"" folder "/" #name ".cl\"\n" \
            ".byte 0\n" \
            ".popsection\n");
/* clang-format on */
#define EMBED(name) EMBED_FROM("gpu/kernels", name)

KERNEL_TEXTS(EMBED)
EMBED_FROM("kernels/math", polygamma)
