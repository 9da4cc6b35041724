/* Runs a chain of float arithmetic on several vectors at a time, with the running value in
 * registers. Each link rounds as its own kernel would, so chaining changes no result. */

#include "kernels/templates/short_chains.inc"

enum { CHAIN_VECTORS = 12 };
_Static_assert(CHAIN_PASS_BYTES / VECTOR_BYTES >= CHAIN_VECTORS,
               "a pass must fit a repeated operand");

/* With 0 vectors, it works on `ragged` elements of one. */
ALWAYS_INLINE vreal link_operand(const real *at, int i, int vectors, size_t ragged) {
    return vectors ? load(at + i * LANES) : load_few(at, ragged, 1);
}

ALWAYS_INLINE void link_store(real *at, int i, vreal v, int vectors, size_t ragged) {
    if (vectors)
        store(at + i * LANES, v);
    else
        store_few(at, v, ragged);
}

ALWAYS_INLINE void chain_pass(const chain *c, size_t offset, int vectors, size_t ragged,
                              bool stream) {
    vreal v[CHAIN_VECTORS] = {0};
    int held = vectors ? vectors : 1;
#define EACH UNROLLED for (int i = 0; i < held; i++)
#define OPERAND link_operand(at, i, vectors, ragged)
#define ADDRESS ((real *)values[link->value] + (offset & (size_t)(ptrdiff_t)moves[link->value]))
    void *const *values = c->values;
    const int8_t *moves = c->moves;
    const chain_link *link = c->links;
    real *at = ADDRESS;
    EACH v[i] = OPERAND;
    /* Tests in order of frequency: branches are predicted far better than one indirect jump. */
    for (link++, at = ADDRESS; link->code != LINK_FINISH; link++, at = ADDRESS) {
        if (LIKELY(link->code == LINK_MUL)) {
            EACH v[i] *= OPERAND;
            continue;
        }
        if (LIKELY(link->code == LINK_ADD)) {
            EACH v[i] += OPERAND;
            continue;
        }
        switch (link->code) {
        case LINK_LOAD: EACH v[i] = OPERAND; break;
        case LINK_SUB: EACH v[i] -= OPERAND; break;
        case LINK_SUB_FROM: EACH v[i] = OPERAND - v[i]; break;
        case LINK_DIV: EACH v[i] /= OPERAND; break;
        case LINK_DIV_INTO: EACH v[i] = OPERAND / v[i]; break;
        case LINK_SQUARE: EACH v[i] *= v[i]; break;
        case LINK_NEG: EACH v[i] = -v[i]; break;
        case LINK_ABS: EACH v[i] = magnitude(v[i]); break;
        case LINK_SQRT: EACH v[i] = root(v[i]); break;
        default: EACH link_store(at, i, v[i], vectors, ragged);
        }
    }
    if (stream) {
        EACH stream_bytes(at + i * LANES, (vbytes)v[i]);
    } else {
        EACH link_store(at, i, v[i], vectors, ragged);
    }
#undef ADDRESS
#undef EACH
#undef OPERAND
}

/* Fewer elements than one full pass takes. */
NEVER_INLINE static void chain_remainder(const chain *c, size_t offset, size_t count) {
    UNROLLED for (int vectors = 8; vectors > 0; vectors /= 2) {
        if (!(count & (size_t)vectors * LANES)) continue;
        chain_pass(c, offset, vectors, 0, false);
        offset += (size_t)vectors * LANES;
    }
    if (count % LANES != 0) chain_pass(c, offset, 0, count % LANES, false);
}

static void run_chain(const chain *c, size_t count) {
    enum { STEP = CHAIN_VECTORS * LANES };
    size_t unaligned = -(uintptr_t)c->stream_to % CACHE_LINE / sizeof(real);
    size_t done = unaligned < count ? unaligned : count;
    if (done > 0) chain_remainder(c, 0, done);
    done = run_short_chain(c, done, count);
    if (c->stream_to) {
        for (; done + STEP <= count; done += STEP) chain_pass(c, done, CHAIN_VECTORS, 0, true);
    } else {
        for (; done + STEP <= count; done += STEP) chain_pass(c, done, CHAIN_VECTORS, 0, false);
    }
    if (done < count) chain_remainder(c, done, count - done);
}
