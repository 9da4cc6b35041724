/* The transform of a panel: decimation in time, in place. */
#include "kernels/fft.h"
#include "kernels/templates/split_complex.h"

enum { BREADTH_FIRST_BYTES = 16 << 10 }; /* what surely stays in the level 1 cache */

/* The elements of one butterfly. The first of each span has no twiddles. */
typedef struct {
    vcomplex *at;
    int64_t span;
    const real *twiddles;
    bool is_first;
} butterfly;

ALWAYS_INLINE vcomplex input_of(butterfly b, int which) {
    vcomplex z = b.at[which * b.span];
    return b.is_first || which == 0 ? z : times(z, splat_complex(b.twiddles + 2 * (which - 1)));
}

ALWAYS_INLINE void put_pair(butterfly b, int first, int second, vcomplex u, vcomplex v) {
    b.at[first * b.span] = plus(u, v);
    b.at[second * b.span] = minus(u, v);
}

/* The transform of the inputs first, first + step and so on. */
ALWAYS_INLINE void transform_four(vcomplex out[4], butterfly b, int first, int step) {
    vcomplex x0 = input_of(b, first), x2 = input_of(b, first + 2 * step);
    vcomplex x1 = input_of(b, first + step), x3 = input_of(b, first + 3 * step);
    vcomplex even = plus(x0, x2), odd = plus(x1, x3);
    vcomplex rest = minus(x0, x2), turned = times_minus_i(minus(x1, x3));
    out[0] = plus(even, odd), out[2] = minus(even, odd);
    out[1] = plus(rest, turned), out[3] = minus(rest, turned);
}

ALWAYS_INLINE void even_butterfly(butterfly b, int radix) {
    vcomplex even[4], odd[4];
    if (radix == 2) {
        put_pair(b, 0, 1, input_of(b, 0), input_of(b, 1));
    } else if (radix == 4) {
        transform_four(even, b, 0, 1);
        UNROLLED for (int k = 0; k < 4; k++) b.at[k * b.span] = even[k];
    } else {
        transform_four(even, b, 0, 2);
        transform_four(odd, b, 1, 2);
        odd[1] = plus(odd[1], times_minus_i(odd[1]));
        odd[3] = minus(times_minus_i(odd[3]), odd[3]);
        put_pair(b, 0, 4, even[0], odd[0]);
        put_pair(b, 2, 6, even[2], times_minus_i(odd[2]));
        UNROLLED for (int k = 1; k < 4; k += 2) {
            b.at[k * b.span] = scaled_plus(odd[k], (real)M_SQRT1_2, even[k]);
            b.at[(k + 4) * b.span] = scaled_plus(odd[k], (real)-M_SQRT1_2, even[k]);
        }
    }
}

/* Inputs q and radix - q meet conjugate roots, so their sum needs only the cosine, and their
 * difference only the sine. The arrays hold radix / 2 of each. */
ALWAYS_INLINE void odd_butterfly(butterfly b, int radix, const real *roots, vcomplex *sums,
                                 vcomplex *differences) {
    vcomplex first = input_of(b, 0), total = first;
    UNROLLED_BY_FOUR for (int q = 0; q < radix / 2; q++) {
        vcomplex u = input_of(b, q + 1), v = input_of(b, radix - 1 - q);
        sums[q] = plus(u, v);
        differences[q] = minus(u, v);
        total = plus(total, sums[q]);
    }
    b.at[0] = total;
    UNROLLED_BY_FOUR for (int k = 1; k <= radix / 2; k++) {
        vreal sine = splat(roots[2 * k + 1]);
        vcomplex level = scaled_plus(sums[0], roots[2 * k], first);
        vcomplex swing = {differences[0].re * sine, differences[0].im * sine};
        int power = k;
        UNROLLED_BY_FOUR for (int q = 1; q < radix / 2; q++) {
            power += power + k < radix ? k : k - radix;
            level = scaled_plus(sums[q], roots[2 * power], level);
            swing = scaled_plus(differences[q], roots[2 * power + 1], swing);
        }
        put_pair(b, radix - k, k, level, times_minus_i(swing));
    }
}

static NEVER_INLINE void large_butterfly(butterfly b, int radix, const real *roots) {
    vcomplex sums[FFT_LARGEST_RADIX / 2], differences[FFT_LARGEST_RADIX / 2];
    if (radix < 3) __builtin_unreachable();
    odd_butterfly(b, radix, roots, sums, differences);
}

/* `known` is the pass's radix as a constant, or 0. */
ALWAYS_INLINE void run_butterfly(butterfly b, fft_pass p, int known) {
    vcomplex sums[3], differences[3];
    if (!known)
        large_butterfly(b, p.radix, p.roots);
    else if (known % 2)
        odd_butterfly(b, known, p.roots, sums, differences);
    else
        even_butterfly(b, known);
}

ALWAYS_INLINE const char *prefetch_elements(const char *at, int count) {
    if (!at) return NULL;
    UNROLLED_BY_FOUR for (int byte = 0; byte < count * 2 * VECTOR_BYTES; byte += CACHE_LINE)
        __builtin_prefetch(at + byte, 0, 2);
    return at + count * 2 * VECTOR_BYTES;
}

/* Gives where its prefetches have got to. */
ALWAYS_INLINE const char *pass_of_radix(vcomplex *panel, int64_t length, fft_pass p, int known,
                                        const char *ahead) {
    int radix = known ? known : p.radix;
    for (vcomplex *block = panel; block < panel + length; block += radix * p.span) {
        const real *twiddles = p.twiddles;
        ahead = prefetch_elements(ahead, radix);
        run_butterfly((butterfly){block, p.span, NULL, true}, p, known);
        for (int64_t j = 1; j < p.span; j++) {
            twiddles += 2 * (radix - 1);
            ahead = prefetch_elements(ahead, radix);
            run_butterfly((butterfly){block + j, p.span, twiddles, false}, p, known);
        }
    }
    return ahead;
}

static NEVER_INLINE const char *run_pass(vcomplex *panel, int64_t length, const fft_pass *p,
                                         const char *ahead) {
    switch (p->radix) {
    case 2: return pass_of_radix(panel, length, *p, 2, ahead);
    case 3: return pass_of_radix(panel, length, *p, 3, ahead);
    case 4: return pass_of_radix(panel, length, *p, 4, ahead);
    case 5: return pass_of_radix(panel, length, *p, 5, ahead);
    case 7: return pass_of_radix(panel, length, *p, 7, ahead);
    case 8: return pass_of_radix(panel, length, *p, 8, ahead);
    default: return pass_of_radix(panel, length, *p, 0, ahead);
    }
}

/* Depth first, so that only the last passes leave the cache. The second and third prefetch, as they
 * have the most arithmetic to hide that behind; a plan of fewer starts with its first. */
static NEVER_INLINE void run_passes(vcomplex *panel, const fft_panel_plan *plan, int count,
                                    const char *ahead[2]) {
    const fft_pass *last = &plan->passes[count - 1];
    int64_t length = last->span * last->radix;
    int pass = 0;
    if (count > 1 && length * (int64_t)sizeof(vcomplex) > BREADTH_FIRST_BYTES) {
        for (int part = 0; part < last->radix; part++)
            run_passes(panel + part * last->span, plan, count - 1, ahead);
        pass = count - 1;
    }
    for (; pass < count; pass++) {
        const char *none = NULL;
        int which = pass - (plan->pass_count > 2);
        const char **cursor = which == 0 || which == 1 ? &ahead[which] : &none;
        *cursor = run_pass(panel, length, &plan->passes[pass], *cursor);
    }
}

static void transform(void *panel, const fft_panel_plan *plan, const char *const ahead[2]) {
    const char *cursors[] = {ahead[0], ahead[1]};
    if (plan->pass_count > 0) run_passes(panel, plan, plan->pass_count, cursors);
}
