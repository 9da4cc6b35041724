/* map.cl for operands that are all dense and aligned. Each member takes VARIANT neighbours, which
 * the compiler then moves with one instruction. The program's text, which follows, reads through
 * these two definitions. */
#undef ARRAY
#define ARRAY(Type, which) ((GLOBAL Type *)ALIGNED_TO_16(c->arrays[which]))
#define offset_of(c, at, which) (at).along[0]

KERNEL void run(ARGUMENTS) {
    const context all = CONTEXT, *c = &all;
    index first = ((index)GROUP * GROUP_SIZE + MEMBER) * VARIANT, size = (index)given.size;
    if (first + VARIANT > size) {
        ROLLED for (index number = first; number < size; number++) ARRAY(T, TARGET)[number] =
            compute(c, LOAD_AT(number));
        return;
    }
    loaded operands[VARIANT];
    T results[VARIANT];
    UNROLLED for (int i = 0; i < VARIANT; i++) operands[i] = LOAD_AT(first + i);
    UNROLLED for (int i = 0; i < VARIANT; i++) results[i] = compute(c, operands[i]);
    UNROLLED for (int i = 0; i < VARIANT; i++) ARRAY(T, TARGET)[first + i] = results[i];
}
