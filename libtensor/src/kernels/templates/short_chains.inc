/* The commonest short chains get plain loops. Those read each stream a cache line at a time, which
 * the prefetchers follow better than the bursts of a pass. */

/* clang-format off */
#define SHORT_CHAINS(X) \
    X(ADD, FINISH, FINISH)  X(SUB, FINISH, FINISH)    X(MUL, FINISH, FINISH)  X(DIV, FINISH, FINISH) \
    X(MUL, ADD, FINISH)     X(MUL, SUB_FROM, FINISH)  X(DIV, ADD, FINISH)     X(SUB, SQUARE, FINISH) \
    X(SUB, MUL, FINISH)     X(SUB, DIV, FINISH)       X(MUL, MUL, ADD)        X(MUL, DIV, ADD)
/* clang-format on */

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
ALWAYS_INLINE size_t short_chain(const chain *c, size_t done, size_t count, link_kind first,
                                 link_kind second, link_kind third) {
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
         (l[3].code == LINK_##third &&                                                             \
          (LINK_##third == LINK_FINISH || l[4].code == LINK_FINISH))))                             \
        return short_chain(c, done, count, LINK_##first, LINK_##second, LINK_##third);
    SHORT_CHAINS(TRY_SHORT)
#undef TRY_SHORT
    return done;
}
