/* Draws from the gamma, Poisson and binomial distributions. */
#include "executor/submit.h"
#include "ops/random.h"
#include "ops/recipe.h"
#include "ops/sorting.h"

/* With one element if it repeats one, and otherwise one for each result. */
static tft_status as_parameter(tft_array *out, const view *given, const shape *s) {
    view spread;
    if (!given) return *out = NULL, TFT_OK;
    view_broadcast(&spread, given, s);
    view distinct = view_without_repeats(&spread);
    return acquired_as(out, view_size(&distinct) == 1 ? &distinct : &spread, TFT_F64, ROW_MAJOR);
}

static tft_status draw(tft_array *out, variate_kind kind, const view *first, const view *second,
                       const uint64_t *seed, tft_dtype dtype) {
    recipe r = {0};
    REQUIRE(out);
    REQUIRE(first);
    TRY(check_ordered(first));
    TRY(dtype_check(dtype));
    if (kind_of(dtype) != KIND_FLOAT && (kind_of(dtype) != KIND_INTEGER || kind == GAMMA_VARIATE))
        return FAIL(TFT_ERR_TYPE, "cannot give %s", dtype_name(dtype));
    shape s = first->shape;
    if (kind == BINOMIAL_VARIATE) {
        REQUIRE(second);
        TRY(check_ordered(second));
        TRY(view_check_on(second, view_device(first)));
        TRY(shape_broadcast(&s, &second->shape));
    }
    tft_array made = STEP(&r, empty_beside, first, &s, dtype_working(dtype), ROW_MAJOR);
    first = STEP(&r, as_parameter, first, &s);
    second = STEP(&r, as_parameter, second, &s);
    if (made && view_size(made) > 0)
        ACT(&r, submit(&(command){COMMAND_VARIATES, view_device(made), VIEWS(made),
                                  VIEWS(first, second),
                                  &(variate_parameters){next_stream(seed), kind}}));
    return recipe_end(out, &r, STEP(&r, as_dtype, made, dtype));
}

tft_status tft_rand_gamma(tft_array *out, tft_array shapes, const uint64_t *seed, tft_dtype dtype) {
    return named("gamma", draw(out, GAMMA_VARIATE, shapes, NULL, seed, dtype));
}

tft_status tft_rand_poisson(tft_array *out, tft_array means, const uint64_t *seed,
                            tft_dtype dtype) {
    return named("poisson", draw(out, POISSON_VARIATE, means, NULL, seed, dtype));
}

tft_status tft_rand_binomial(tft_array *out, tft_array trials, tft_array probabilities,
                             const uint64_t *seed, tft_dtype dtype) {
    return named("binomial", draw(out, BINOMIAL_VARIATE, trials, probabilities, seed, dtype));
}
