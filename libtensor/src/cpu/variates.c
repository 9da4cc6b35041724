/* Each block of results draws from a stretch of the stream that is its own, so the values do not
 * depend on which thread makes them. */
#include "cpu/variates.h"

#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    BLOCK = 1024,
    STRETCH_BITS = 14, /* a block uses a hundredth of so many groups */
    REFILL_GROUPS = 2,
    REFILL = REFILL_GROUPS * RANDOM_GROUP_BYTES / sizeof(double),
    LEAST_REJECTED = 10, /* the mean from which a rejection is valid, and quicker than a search */
};

/* Below this, a float64 holds every count that can be drawn. */
#define LARGEST_MEAN 0x1p52

typedef struct {
    alignas(CACHE_LINE) double values[2][REFILL]; /* uniform, and normal */
    int left[2];
    random_stream stream;
    uint64_t group;
} supply;

static NEVER_INLINE void refill(supply *s, bool is_normal) {
    kernels.random_bits(s->values[is_normal], s->stream, s->group, REFILL_GROUPS);
    s->group += REFILL_GROUPS;
    s->left[is_normal] = REFILL;
    if (is_normal)
        kernels.of[TFT_F64].normal(s->values[true], REFILL_GROUPS, 1);
    else
        kernels.of[TFT_F64].uniform(s->values[false], REFILL_GROUPS);
}

static inline double next(supply *s, bool is_normal) {
    if (UNLIKELY(s->left[is_normal] == 0)) refill(s, is_normal);
    return s->values[is_normal][--s->left[is_normal]];
}

/* In (0, 1]. */
static inline double uniform(supply *s) { return 1 - next(s, false); }

/* What a method works out from its parameters. It is kept while they stay the same. */
typedef struct {
    double first, second;
    double centre, spread;            /* gamma */
    double mean, chance, none;        /* of the rarer outcome; `none` is that of the count 0 */
    double a, b, offset, sure, scale; /* of a transformed rejection */
    double mode_mass;                 /* its logarithm, or NaN until it is needed */
} setup;

/* Marsaglia and Tsang (2000). A shape below 1 is drawn 1 higher, and scaled down. */
static double draw_gamma(supply *s, const setup *p) {
    for (;;) {
        double x = next(s, true), root = 1 + p->spread * x;
        if (root <= 0) continue;
        double cube = root * root * root, u = uniform(s), square = x * x;
        if (u >= 1 - 0.0331 * square * square &&
            log(u) >= square / 2 + p->centre * (1 - cube + log(cube)))
            continue;
        if (p->first >= 1) return p->centre * cube;
        return p->first > 0 ? p->centre * cube * exp(log(uniform(s)) / p->first) : 0;
    }
}

/* The logarithm of a Poisson probability, by Stirling's series, in which large terms cancel
 * exactly. */
static double log_poisson(double count, double mean) {
    if (count < 16) {
        double factorial = 1;
        for (int i = 2; i <= count; i++) factorial *= i;
        return count * log(mean) - mean - log(factorial);
    }
    double excess = count - mean, inverse = 1 / count, square = inverse * inverse;
    double series = inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260));
    return excess - count * log1p(excess / mean) - log(2 * M_PI * count) / 2 - series;
}

/* But for a constant. A binomial count is a Poisson count, given its sum with another. */
static double log_mass(const setup *p, double count, bool is_binomial) {
    double mass = log_poisson(count, p->mean);
    return is_binomial ? mass + log_poisson(p->first - count, p->first - p->mean) : mass;
}

/* Hoermann's transformed rejections with squeeze, PTRS and BTRS (1993). */
static double reject(supply *s, setup *p, bool is_binomial) {
    for (;;) {
        double u = next(s, false) - 0.5, v = uniform(s), room = 0.5 - fabs(u);
        double count = floor((2 * p->a / room + p->b) * u + p->offset);
        if (room >= 0.07 && v <= p->sure) return count;
        if (count < 0 || (is_binomial && count > p->first)) continue;
        if (isnan(p->mode_mass)) p->mode_mass = log_mass(p, floor(p->mean + p->chance), true);
        double height = v * p->scale / (p->a / (room * room) + p->b);
        if (log(height) <= log_mass(p, count, is_binomial) - p->mode_mass) return count;
    }
}

/* Takes the probabilities of 0, 1, ... from a uniform value. If rounding leaves some of it over at
 * the end, it starts again. */
static double search(supply *s, const setup *p, bool is_binomial) {
    double odds = p->chance / (1 - p->chance);
    for (;;) {
        double u = next(s, false), mass = p->none;
        for (double count = 0; mass > 0; count++) {
            if (u < mass) return count;
            u -= mass;
            mass *= (is_binomial ? (p->first - count) * odds : p->mean) / (count + 1);
        }
    }
}

static void prepare(setup *p, variate_kind kind, double first, double second) {
    *p = (setup){first, second};
    if (kind == GAMMA_VARIATE) {
        p->centre = first + (first < 1) - 1.0 / 3;
        p->spread = 1 / (3 * sqrt(p->centre));
        return;
    }
    bool is_binomial = kind == BINOMIAL_VARIATE;
    p->chance = !is_binomial ? 0 : second > 0.5 ? 1 - second : second;
    p->mean = is_binomial ? first * p->chance : first;
    double deviation = sqrt(p->mean * (1 - p->chance));
    if (p->mean < LEAST_REJECTED) {
        p->none = exp(is_binomial ? first * log1p(-p->chance) : -first);
    } else if (is_binomial) {
        p->b = 1.15 + 2.53 * deviation;
        p->a = -0.0873 + 0.0248 * p->b + 0.01 * p->chance;
        p->offset = p->mean + 0.5;
        p->sure = 0.92 - 4.2 / p->b;
        p->scale = (2.83 + 5.1 / p->b) * deviation;
        p->mode_mass = NAN;
    } else {
        p->b = 0.931 + 2.53 * deviation;
        p->a = -0.059 + 0.02483 * p->b;
        p->offset = p->mean + 0.43;
        p->sure = 0.9277 - 3.6224 / (p->b - 2);
        p->scale = 1.1239 + 1.1328 / (p->b - 3.4);
    }
}

static double draw(supply *s, setup *p, variate_kind kind) {
    if (kind == GAMMA_VARIATE) return draw_gamma(s, p);
    bool is_binomial = kind == BINOMIAL_VARIATE;
    double count = p->mean < LEAST_REJECTED ? search(s, p, is_binomial) : reject(s, p, is_binomial);
    return p->second > 0.5 ? p->first - count : count;
}

static bool are_valid(variate_kind kind, double first, double second) {
    if (kind == GAMMA_VARIATE) return first >= 0 && isfinite(first);
    if (!(first >= 0 && first <= LARGEST_MEAN)) return false;
    return kind == POISSON_VARIATE || (first == floor(first) && second >= 0 && second <= 1);
}

typedef struct {
    const view *out;
    const variate_parameters *given;
    const double *parameters[2];
    int64_t steps[2];
    atomic_bool has_failed; /* relaxed: the end of pool_run() orders it */
} variate_job;

static void draw_blocks(void *context, int thread, int64_t first, int64_t last) {
    (void)thread;
    variate_job *job = context;
    variate_kind kind = job->given->kind;
    tft_dtype dtype = job->out->dtype;
    double values[BLOCK];
    setup p = {NAN};
    for (int64_t block = first; block < last; block++) {
        supply s = {.stream = job->given->stream, .group = (uint64_t)block << STRETCH_BITS};
        int64_t at = block * BLOCK, count = min64(BLOCK, view_size(job->out) - at);
        char *to = view_data(job->out) + at * dtype_width(dtype);
        double *drawn = dtype == TFT_F64 ? (double *)to : values;
        for (int64_t i = 0; i < count; i++) {
            double one = job->parameters[0][(at + i) * job->steps[0]];
            double other = job->parameters[1][(at + i) * job->steps[1]];
            if (one != p.first || other != p.second) {
                if (!are_valid(kind, one, other)) {
                    atomic_store_explicit(&job->has_failed, true, memory_order_relaxed);
                    return;
                }
                prepare(&p, kind, one, other);
            }
            drawn[i] = draw(&s, &p, kind);
        }
        if (dtype != TFT_F64)
            kernels.of[TFT_F64].cast_to[dtype](to, values, values, values, (size_t)count);
    }
}

tft_status cpu_variates(const view *out, const view *const *parameters,
                        const variate_parameters *p) {
    static const double absent = 0;
    static const char *const needs[] = {
        [GAMMA_VARIATE] = "a shape must be finite and not negative",
        [POISSON_VARIATE] = "a mean must be from 0 to 2**52",
        [BINOMIAL_VARIATE] = ("a count of trials must be a whole number from 0 to 2**52, and a "
                              "probability from 0 to 1")};
    variate_job job = {out, p};
    for (int i = 0; i < 2; i++) {
        job.parameters[i] = parameters[i] ? (const double *)view_data(parameters[i]) : &absent;
        job.steps[i] = parameters[i] && view_size(parameters[i]) > 1;
    }
    pool_run(pool_threads_for((double)view_size(out) * 10), ceil_div(view_size(out), BLOCK),
             draw_blocks, &job);
    return job.has_failed ? FAIL(TFT_ERR_ARGUMENT, "%s", needs[p->kind]) : TFT_OK;
}
