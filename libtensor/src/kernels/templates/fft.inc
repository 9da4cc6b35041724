/* The kernels of Fourier transforms in one precision: all that surrounds the butterflies. */
#include "kernels/kernels.h"
#include "kernels/templates/butterflies.inc"

enum { FAR_BYTES = 1024, COLUMNS_AHEAD = 16 }; /* processors do not foresee longer steps */

/* Adding 0 turns -0, which only the order of the butterflies made, into 0. */
ALWAYS_INLINE vreal scaled(vreal v, vreal scale) { return fused(v, scale, splat(0)); }

/* ---- Rows: squares of LANES reals from LANES rows are transposed ---- */

/* The last square overlaps the one before it. Rows that are too short for one run into the next. */
ALWAYS_INLINE int64_t square_start(int64_t at, int64_t total) {
    return max64(min64(at, total - LANES), 0);
}

static NEVER_INLINE void load_ragged(vreal *square, const real *from, const fft_lines *l,
                                     int64_t reals) {
    for (int lane = 0; lane < l->lanes; lane++, from += l->pitch)
        square[lane] = reals == LANES ? load(from) : load_few(from, (size_t)reals, 0);
    for (int lane = l->lanes; lane < LANES; lane++) square[lane] = splat(0);
}

static void load_rows(void *panel, const fft_lines *given, const int32_t *places) {
    const fft_lines l = *given;
    vreal *re = (vreal *)panel + l.is_inverse, *im = (vreal *)panel + !l.is_inverse;
    int64_t total = l.is_real ? l.length : 2 * l.length;
    for (int64_t at = 0; at < total; at += LANES) {
        at = square_start(at, total);
        const real *from = (const real *)l.data + at;
        int64_t reals = min64(total - at, LANES);
        vreal v[LANES], ragged[LANES];
        if ((reals == LANES || l.has_slack) && l.lanes == LANES) {
            EACH_LANE v[lane] = load(from + lane * l.pitch);
            if (total > 4 * LANES)
                EACH_LANE __builtin_prefetch(from + lane * l.pitch + 4 * LANES, 0, 2);
        } else {
            load_ragged(ragged, from, given, reals);
            EACH_LANE v[lane] = ragged[lane];
        }
        transpose_lanes(v);
        if (l.is_real) {
            EACH_LANE if (lane < reals) {
                re[2 * places[at + lane]] = v[lane];
                im[2 * places[at + lane]] = splat(0);
            }
        } else {
            UNROLLED for (int j = 0; j < LANES / 2; j++) {
                if (2 * j >= reals) break;
                int64_t place = places[at / 2 + j];
                re[2 * place] = v[2 * j];
                im[2 * place] = v[2 * j + 1];
            }
        }
    }
}

static NEVER_INLINE void store_ragged(real *to, const vreal *square, const fft_lines *l,
                                      int64_t reals) {
    for (int lane = 0; lane < l->lanes; lane++, to += l->pitch)
        store_up_to(to, square[lane], (size_t)reals);
}

static void store_rows(const fft_lines *given, const void *panel, double scale) {
    const fft_lines l = *given;
    const vreal *re = (const vreal *)panel + l.is_inverse, factor = splat((real)scale);
    const vreal *im = (const vreal *)panel + !l.is_inverse;
    int64_t total = l.is_real ? l.length : 2 * l.length;
    for (int64_t at = 0; at < total; at += LANES) {
        at = square_start(at, total);
        real *to = (real *)l.data + at;
        int64_t reals = min64(total - at, LANES);
        vreal v[LANES], ragged[LANES];
        if (reals == LANES && !l.is_real) {
            EACH_LANE v[lane] = (lane % 2 ? im : re)[at + lane / 2 * 2];
        } else {
            EACH_LANE {
                int64_t i = at + min64(lane, reals - 1);
                v[lane] = l.is_real ? re[2 * i] : (i % 2 ? im : re)[i & ~1];
            }
        }
        EACH_LANE v[lane] = scaled(v[lane], factor);
        transpose_lanes(v);
        if ((reals == LANES || l.has_slack) && l.lanes == LANES) {
            EACH_LANE store(to + lane * l.pitch, v[lane]);
            if (total > 4 * LANES)
                EACH_LANE __builtin_prefetch(to + lane * l.pitch + 4 * LANES, 1, 2);
        } else {
            EACH_LANE ragged[lane] = v[lane];
            store_ragged(to, ragged, given, reals);
        }
    }
}

/* ---- Columns ---- */

ALWAYS_INLINE void prefetch_column(const real *at, int64_t pitch) {
    if (pitch * (int64_t)sizeof(real) > FAR_BYTES)
        prefetch_elements((const char *)(at + COLUMNS_AHEAD * pitch), 1);
}

static void load_columns(void *panel, const fft_lines *given, const int32_t *places) {
    const fft_lines l = *given;
    vreal *re = (vreal *)panel + l.is_inverse, *im = (vreal *)panel + !l.is_inverse;
    const real *from = l.data;
    for (int64_t j = 0; j < l.length; j++, from += l.pitch) {
        prefetch_column(from, l.pitch);
        vcomplex z = l.lanes == LANES ? load_complex(from, LANES) : load_complex(from, l.lanes);
        int64_t place = places[j];
        re[2 * place] = z.re;
        im[2 * place] = z.im;
    }
}

static void store_columns(const fft_lines *given, const void *panel, double scale) {
    const fft_lines l = *given;
    const vreal *re = (const vreal *)panel + l.is_inverse, factor = splat((real)scale);
    const vreal *im = (const vreal *)panel + !l.is_inverse;
    real *to = l.data;
    for (int64_t j = 0; j < l.length; j++, to += l.pitch) {
        prefetch_column(to, l.pitch);
        vcomplex z = {scaled(re[2 * j], factor), scaled(im[2 * j], factor)};
        if (l.lanes == LANES)
            store_complex(to, z, LANES);
        else
            store_complex(to, z, l.lanes);
    }
}

/* An offset is small, so its own rounding hardly counts. */
static void twiddle(void *panel, const void *bases, const void *offsets, int64_t length) {
    vcomplex *z = panel;
    for (int64_t j = 1; j < length; j++) {
        vcomplex base = splat_complex((const real *)bases + 2 * j);
        z[j] = times(z[j], plus(base, times(base, ((const vcomplex *)offsets)[j])));
    }
}

/* ---- Real values ---- */

ALWAYS_INLINE void untangle_pair(vcomplex *low, vcomplex *high, vcomplex factor, bool is_inverse) {
    vcomplex a = *low, b = conjugate(*high);
    vcomplex part = times(minus(a, b), is_inverse ? conjugate(factor) : factor);
    *low = plus(b, part);
    *high = conjugate(minus(a, part));
}

/* The spectrum's two ends are real, and share the first complex value. */
ALWAYS_INLINE void untangle_ends(vcomplex *low, vcomplex *high, bool is_inverse) {
    vreal a = low->re, b = is_inverse ? high->re : low->im;
    *low = is_inverse ? (vcomplex){(a + b) * HALF, (a - b) * HALF} : (vcomplex){a + b, splat(0)};
    *high = (vcomplex){a - b, splat(0)};
}

ALWAYS_INLINE vcomplex factor_at(const fft_untangling *u, int64_t k) {
    return (vcomplex){splat(((const real *)u->re)[k]), splat(((const real *)u->im)[k])};
}

static void untangle_panel(void *panel, const fft_untangling *given, const int32_t *places) {
    const fft_untangling u = *given;
    vcomplex *z = panel;
    if (!u.is_inverse) {
        untangle_ends(z, z + u.half, false);
        for (int64_t k = 1; k <= u.half / 2; k++)
            untangle_pair(z + k, z + u.half - k, factor_at(&u, k), false);
        return;
    }
    for (int64_t k = 0; k <= u.half / 2; k++) {
        vcomplex low = exchanged(z[places[k]]), high = exchanged(z[places[u.half - k]]);
        if (k == 0)
            untangle_ends(&low, &high, true);
        else
            untangle_pair(&low, &high, factor_at(&u, k), true);
        z[places[k]] = exchanged(low);
        z[places[u.half - k]] = exchanged(high);
    }
}

static void mirror_panel(void *panel, int64_t length, const int32_t *places) {
    vcomplex *z = panel;
    z[0].re = splat(0); /* the parts are exchanged */
    for (int64_t k = 1; k <= length / 2; k++)
        z[places[length - k]] = exchanged(conjugate(exchanged(z[places[k]])));
}

static void mirror_row(void *row, int64_t length, int64_t k, int64_t last) {
    real *z = row;
    for (int64_t at = k; last - k >= LANES && at < last; at += LANES) {
        at = min64(at, last - LANES);
        vcomplex high = reversed(load_complex(z + 2 * at, LANES));
        store_complex(z + 2 * (length - at - (LANES - 1)), (vcomplex){high.re, 0 - high.im}, LANES);
    }
    if (last - k >= LANES) return;
    for (; k < last; k++)
        z[2 * (length - k)] = z[2 * k], z[2 * (length - k) + 1] = 0 - z[2 * k + 1];
}

static NEVER_INLINE void untangle_one(real *out, const real *in, const fft_untangling *u,
                                      int64_t k) {
    int64_t other = u->half - k;
    vcomplex low = splat_complex(in + 2 * k);
    vcomplex high = k > 0 || u->is_inverse ? splat_complex(in + 2 * other) : low;
    if (k == 0)
        untangle_ends(&low, &high, u->is_inverse);
    else
        untangle_pair(&low, &high, factor_at(u, k), u->is_inverse);
    out[2 * k] = low.re[0], out[2 * k + 1] = low.im[0] + 0;
    out[2 * other] = high.re[0], out[2 * other + 1] = high.im[0] + 0;
}

static void untangle_row(void *out, const void *in, const fft_untangling *given, int64_t k,
                         int64_t last) {
    const fft_untangling u = *given;
    if (k == 0) untangle_one(out, in, given, k++);
    for (; k + LANES <= last; k += LANES) {
        int64_t other = u.half - k - (LANES - 1);
        vcomplex low = load_complex((const real *)in + 2 * k, LANES);
        vcomplex high = reversed(load_complex((const real *)in + 2 * other, LANES));
        vcomplex factor = {load((const real *)u.re + k), load((const real *)u.im + k)};
        untangle_pair(&low, &high, factor, u.is_inverse);
        low.im += 0, high.im += 0;
        store_complex((real *)out + 2 * k, low, LANES);
        store_complex((real *)out + 2 * other, reversed(high), LANES);
    }
    for (; k < last; k++) untangle_one(out, in, given, k);
}

/* ---- Convolutions ---- */

static void transform_by_chirp(void *panel, const fft_panel_plan *plan, const fft_chirp *chirp,
                               const char *const ahead[2]) {
    const real *values = chirp->values, *spectrum = chirp->spectrum;
    const int32_t *places = plan->places;
    int64_t length = chirp->length, padded = plan->length;
    vcomplex *z = panel, *product = z + padded;
    for (int64_t j = 0; j < length; j++)
        z[places[j]] = times(z[places[j]], splat_complex(values + 2 * j));
    for (int64_t j = length; j < padded; j++) z[places[j]] = (vcomplex){0};
    transform(z, plan, ahead);
    for (int64_t k = 0; k < padded; k++)
        product[places[k]] = exchanged(times(z[k], splat_complex(spectrum + 2 * k)));
    transform(product, plan, (const char *[2]){NULL, NULL});
    for (int64_t j = 0; j < length; j++)
        z[j] = times(exchanged(product[j]), splat_complex(values + 2 * j));
}

ALWAYS_INLINE void multiply_lanes(real *out, const real *in, const real *factors, int64_t count,
                                  bool conjugates, vreal scale) {
    vcomplex factor = load_complex(factors, count);
    vcomplex z = times(load_complex(in, count), conjugates ? conjugate(factor) : factor);
    store_complex(out, (vcomplex){scaled(z.re, scale), scaled(z.im, scale)}, count);
}

static void multiply_row(void *out, const void *in, const void *factors, int64_t count,
                         bool conjugates, double scale) {
    real *to = out;
    const real *a = in, *b = factors;
    for (; count >= LANES; count -= LANES, to += 2 * LANES, a += 2 * LANES, b += 2 * LANES)
        multiply_lanes(to, a, b, LANES, conjugates, splat((real)scale));
    if (count > 0) multiply_lanes(to, a, b, count, conjugates, splat((real)scale));
}

static void join_parts(void *out, const void *re, const void *im, int64_t count) {
    real *to = out;
    INDEPENDENT for (int64_t j = 0; j < count; j++) to[2 * j] = ((const real *)re)[j],
                                                           to[2 * j + 1] = ((const real *)im)[j];
}

static void separate_parts(void *re, void *im, const void *in, int64_t count) {
    const real *from = in;
    INDEPENDENT for (int64_t j = 0; j < count; j++)((real *)re)[j] = from[2 * j],
                                                          ((real *)im)[j] = from[2 * j + 1];
}

INSTALLER(JOIN(fft, PRECISION)) {
    (void)table;
    JOIN(fft_kernels, PRECISION) = (fft_kernels){
        LANES,        load_rows,          load_columns, store_rows,     store_columns,
        transform,    transform_by_chirp, twiddle,      untangle_panel, mirror_panel,
        untangle_row, multiply_row,       mirror_row,   join_parts,     separate_parts};
}
