/* Runs a chain of float arithmetic on several vectors at a time, with the running value in
 * registers. Each link rounds as its own kernel would, so chaining changes no result. */

enum { CHAIN_VECTORS = 12 };
_Static_assert(CHAIN_VECTORS * VECTOR_BYTES <= CHAIN_PASS_BYTES, "a pass must fit a repeated operand");

/* With 0 vectors, it works on `ragged` elements of one. */
ALWAYS_INLINE vreal link_operand(const real *at, int i, int vectors, size_t ragged) {
    return vectors ? load(at + i * LANES) : load_end(at, ragged);
}

ALWAYS_INLINE void link_store(real *at, int i, vreal v, int vectors, size_t ragged) {
    if (vectors)
        store(at + i * LANES, v);
    else
        copy_few_bytes(at, &v, ragged * sizeof(real));
}

ALWAYS_INLINE void chain_pass(const chain *c, size_t offset, int vectors, size_t ragged, bool stream) {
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

/* The commonest short chains get plain loops. Those read each stream a cache line at a time, which
 * the prefetchers follow better than the bursts of a pass. */
#define SHORT_CHAINS(X)                                                                            \
    X(ADD, FINISH, FINISH) X(SUB, FINISH, FINISH) X(MUL, FINISH, FINISH) X(DIV, FINISH, FINISH)    \
    X(MUL, ADD, FINISH) X(MUL, SUB_FROM, FINISH) X(DIV, ADD, FINISH) X(SUB, SQUARE, FINISH)        \
    X(SUB, MUL, FINISH) X(SUB, DIV, FINISH) X(MUL, MUL, ADD) X(MUL, DIV, ADD)

ALWAYS_INLINE vreal short_link(link_kind code, vreal v, const real *at) {
    switch (code) {
    case LINK_ADD: return v + load(at);
    case LINK_SUB: return v - load(at);
    case LINK_SUB_FROM: return load(at) - v;
    case LINK_MUL: return v * load(at);
    case LINK_DIV: return v / load(at);
    case LINK_SQUARE: return v * v;
    default: return v;
    }
}

/* Does whole cache lines from `done` on, and returns how far it got. */
ALWAYS_INLINE size_t short_chain(const chain *c, size_t done, size_t count, link_kind first, link_kind second, link_kind third) {
    enum { LINE = CACHE_LINE / sizeof(real) };
    int finish = 2 + (second != LINK_FINISH) + (third != LINK_FINISH);
    real *at[5];
    size_t step[5];
    UNROLLED for (int i = 0; i < 5; i++) {
        int value = c->links[i < finish ? i : finish].value;
        step[i] = c->moves[value] ? LINE : 0;
        at[i] = (real *)c->values[value] + (c->moves[value] ? done : 0);
    }
    for (bool stream = c->stream_to; done + LINE <= count; done += LINE) {
        UNROLLED for (int i = 0; i < LINE; i += LANES) {
            vreal v = short_link(first, load(at[0] + i), at[1] + i);
            v = short_link(third, short_link(second, v, at[2] + i), at[3] + i);
            if (stream)
                stream_bytes(at[4] + i, (vbytes)v);
            else
                store(at[4] + i, v);
        }
        UNROLLED for (int i = 0; i < 5; i++) at[i] += step[i];
    }
    return done;
}

ALWAYS_INLINE size_t run_short_chain(const chain *c, size_t done, size_t count) {
    const chain_link *l = c->links;
#define TRY_SHORT(first, second, third)                                                            \
    if (l[1].code == LINK_##first && l[2].code == LINK_##second &&                                 \
        (LINK_##second == LINK_FINISH ||                                                           \
         (l[3].code == LINK_##third && (LINK_##third == LINK_FINISH || l[4].code == LINK_FINISH)))) \
        return short_chain(c, done, count, LINK_##first, LINK_##second, LINK_##third);
    SHORT_CHAINS(TRY_SHORT)
#undef TRY_SHORT
    return done;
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
