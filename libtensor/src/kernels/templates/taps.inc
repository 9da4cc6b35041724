/* Combines the taps of each result. A tap is a whole run, so vectors lie across results that share
 * their positions and weights. */

enum { TAP_VECTORS = 4 };

/* The taps of one result, in one block. Places are integers that are held as reals. */
typedef struct {
    const real *in, *in_places, *weights;
    real *out, *out_places;
    const int32_t *positions;
    ptrdiff_t count, width;
    real_bits place_step;
} tap_list;

#define EACH_VECTOR UNROLLED for (int j = 0; j < vectors; j++)

ALWAYS_INLINE void combine_values(const tap_list *t, ptrdiff_t at, tap_combination how, int vectors,
                                  bool is_single) {
    vreal totals[TAP_VECTORS];
    const real *from = t->in + t->positions[0] * t->width + at;
    EACH_VECTOR totals[j] = load_or_splat(from + j * LANES, is_single);
    if (how == TAPS_WEIGHTED) EACH_VECTOR totals[j] *= t->weights[0];
    for (ptrdiff_t i = 1; i < t->count; i++) {
        from = t->in + t->positions[i] * t->width + at;
        EACH_VECTOR {
            vreal v = load_or_splat(from + j * LANES, is_single);
            totals[j] = how == TAPS_MAX        ? vector_maximum(totals[j], v)
                        : how == TAPS_WEIGHTED ? fused(v, splat(t->weights[i]), totals[j])
                                               : totals[j] + v;
        }
    }
    if (how == TAPS_MEAN) EACH_VECTOR totals[j] /= t->weights[0];
    EACH_VECTOR store_or_first(t->out + at + j * LANES, totals[j], is_single);
}

ALWAYS_INLINE vmask load_places(const real *from, bool is_single) {
    return is_single ? (vmask)((vbits){0} + *(const real_bits *)from) : (vmask)load(from);
}

/* NaN is above every number, and level with itself. */
ALWAYS_INLINE vmask not_below(vreal a, vreal b) { return (a >= b) | (a != a); }

/* Of equals the lowest place wins. With no places so far, that is the first tap. */
ALWAYS_INLINE void combine_places(const tap_list *t, ptrdiff_t at, bool has_places, int vectors,
                                  bool is_single) {
    vreal best[TAP_VECTORS];
    vmask places[TAP_VECTORS];
    ptrdiff_t from = t->positions[0] * t->width + at;
    vmask own = (vmask)((vbits){0} + (real_bits)t->positions[0] * t->place_step);
    EACH_VECTOR {
        best[j] = load_or_splat(t->in + from + j * LANES, is_single);
        places[j] =
            has_places ? own + load_places(t->in_places + from + j * LANES, is_single) : own;
    }
    for (ptrdiff_t i = 1; i < t->count; i++) {
        from = t->positions[i] * t->width + at;
        own = (vmask)((vbits){0} + (real_bits)t->positions[i] * t->place_step);
        EACH_VECTOR {
            vreal v = load_or_splat(t->in + from + j * LANES, is_single);
            vmask place = own, stays = not_below(best[j], v);
            if (has_places) {
                place += load_places(t->in_places + from + j * LANES, is_single);
                stays &= ~(not_below(v, best[j]) & (place < places[j]));
            }
            best[j] = choose(stays, best[j], v);
            places[j] = (vmask)choose(stays, (vreal)places[j], (vreal)place);
        }
    }
    EACH_VECTOR {
        store_or_first(t->out + at + j * LANES, best[j], is_single);
        store_or_first(t->out_places + at + j * LANES, (vreal)places[j], is_single);
    }
}

#undef EACH_VECTOR

ALWAYS_INLINE void combine_at(const tap_list *t, ptrdiff_t at, tap_combination how, bool has_places,
                              int vectors, bool is_single) {
    if (how == TAPS_ARGMAX)
        combine_places(t, at, has_places, vectors, is_single);
    else
        combine_values(t, at, how, vectors, is_single);
}

/* Runs go in pieces of that many vectors. The last steps back to overlap its neighbour. */
ALWAYS_INLINE void combine_runs(const tap_pass *given, tap_combination how, bool has_places,
                                int vectors, bool is_single) {
    const tap_pass p = *given;
    ptrdiff_t piece = is_single ? 1 : vectors * LANES, last = p.width - piece;
    for (ptrdiff_t block = 0; block < p.blocks; block++) {
        ptrdiff_t from = block * p.in_block, to = block * p.out_block;
        for (ptrdiff_t result = 0; result < p.count; result++, to += p.width) {
            int32_t first = p.starts[result];
            tap_list t = {.in = (const real *)p.in + from,
                          .in_places = has_places ? (const real *)p.in_places + from : NULL,
                          .weights = (const real *)p.weights + first,
                          .out = (real *)p.out + to,
                          .out_places = how == TAPS_ARGMAX ? (real *)p.out_places + to : NULL,
                          .positions = p.positions + first,
                          .count = p.starts[result + 1] - first,
                          .width = p.width,
                          .place_step = (real_bits)p.place_step};
            for (ptrdiff_t at = 0;; at += piece) {
                at = min64(at, last);
                if (LIKELY(t.count > 0))
                    combine_at(&t, at, how, has_places, vectors, is_single);
                else
                    UNROLLED for (int j = 0; j < vectors; j++)
                        store_or_first(t.out + at + j * LANES, splat((real)p.filler), is_single);
                if (at == last) break;
            }
        }
    }
}

/* The edges of padded rows: single elements in many blocks, so each looks its taps up once. */
static void sum_down_blocks(const tap_pass *given) {
    const tap_pass p = *given;
    for (ptrdiff_t result = 0; result < p.count; result++) {
        int32_t first = p.starts[result], end = p.starts[result + 1];
        for (ptrdiff_t j = 0; j < p.width; j++) {
            real *to = (real *)p.out + result * p.width + j;
            for (ptrdiff_t block = 0; first == end && block < p.blocks; block++)
                to[block * p.out_block] = (real)p.filler;
            for (int32_t i = first; i < end; i++) {
                const real *from = (const real *)p.in + p.positions[i] * p.width + j;
                for (ptrdiff_t block = 0; block < p.blocks; block++)
                    to[block * p.out_block] =
                        i == first ? from[block * p.in_block]
                                   : to[block * p.out_block] + from[block * p.in_block];
            }
        }
    }
}

ALWAYS_INLINE void combine_by_width(const tap_pass *p, tap_combination how, bool has_places) {
    ptrdiff_t vectors = ceil_div(p->width, LANES), wasted = -vectors & (TAP_VECTORS - 1);
    if (p->width >= TAP_VECTORS * LANES && 4 * wasted < vectors)
        combine_runs(p, how, has_places, TAP_VECTORS, false);
    else if (p->width >= 2 * LANES)
        combine_runs(p, how, has_places, 2, false);
    else if (p->width >= LANES)
        combine_runs(p, how, has_places, 1, false);
    else if (how == TAPS_SUM && p->blocks > p->width)
        sum_down_blocks(p);
    else
        combine_runs(p, how, has_places, 1, true);
}

static void combine_taps(const tap_pass *p) {
    switch (p->combination) {
    case TAPS_SUM: combine_by_width(p, TAPS_SUM, false); break;
    case TAPS_WEIGHTED: combine_by_width(p, TAPS_WEIGHTED, false); break;
    case TAPS_MEAN: combine_by_width(p, TAPS_MEAN, false); break;
    case TAPS_MAX: combine_by_width(p, TAPS_MAX, false); break;
    case TAPS_ARGMAX:
        if (p->in_places)
            combine_by_width(p, TAPS_ARGMAX, true);
        else
            combine_by_width(p, TAPS_ARGMAX, false);
    }
}
