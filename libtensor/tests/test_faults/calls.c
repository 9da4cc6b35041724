/* At least one row for each function of libtensor.h, in its order. A row is a call that succeeds,
 * written with the arguments of arguments.h. */
#include "calls.h"

#include <string.h>

#include "arguments.h"
#include "injection.h"
#include "replay.h"

/* Runs a helper's own calls, which are not on trial. */
#define ASIDE(call)                                                                                \
    do {                                                                                           \
        suspend_failures();                                                                        \
        MUST(call);                                                                                \
        resume_failures();                                                                         \
    } while (0)

static const uint64_t seed = 7;

static void try_the_library(void) {
    INFALLIBLE(tft_bool, tft_bool(true).as.b);
    INFALLIBLE(tft_int, tft_int(INT64_MIN).as.i == INT64_MIN);
    INFALLIBLE(tft_uint, tft_uint(UINT64_MAX).as.u == UINT64_MAX);
    INFALLIBLE(tft_float, tft_float(-0.5).as.f == -0.5);
    INFALLIBLE(tft_complex, tft_complex(1, -2).as.c[1] == -2);
    INFALLIBLE(tft_last_error, tft_eval(NULL) && strstr(tft_last_error(), "null"));
    INFALLIBLE(tft_version, atoi(tft_version()) == TFT_VERSION_MAJOR);
    INFALLIBLE(tft_isa, strstr("baseline avx2 avx512 neon", tft_isa()));
    INFALLIBLE(tft_check_environment, tft_check_environment() == TFT_OK);
    CALL(tft_set_num_threads, choice(3));
    INFALLIBLE(tft_get_num_threads, tft_get_num_threads() == 3);
    CALL(tft_get_memory_stats, OUT_VALUE(tft_memory_stats));
    INFALLIBLE(tft_set_cache_limit, (tft_set_cache_limit(SIZE_MAX), tft_get_cache_limit() > 0));
    INFALLIBLE(tft_get_cache_limit, (tft_set_cache_limit(0), tft_get_cache_limit() == 0));
    INFALLIBLE(tft_empty_cache, (tft_empty_cache(), memory_outstanding() == 0));
}

static void try_handles(void) {
    CALL(tft_retain, OUT, X);
    INFALLIBLE(tft_release, (tft_release(NULL), memory_outstanding() == 0));
    CALL(tft_get_ndims, OUT_VALUE(int), X);
    CALL(tft_get_dims, OUT_VALUE(tft_dim_t[TFT_MAX_DIMS]), X);
    CALL(tft_get_strides, OUT_VALUE(tft_dim_t[TFT_MAX_DIMS]), X);
    CALL(tft_get_shape, OUT_VALUE(tft_dim_t[2]), length(2), X);
    CALL(tft_get_all_strides, OUT_VALUE(tft_dim_t[2]), length(2), X);
    CALL(tft_get_size, OUT_VALUE(tft_dim_t), X);
    CALL(tft_get_dtype, OUT_VALUE(tft_dtype), X);
    CALL(tft_get_device, OUT_VALUE(tft_device), X);
    CALL(tft_is_read_only, OUT_VALUE(bool), X);
    CALL(tft_promote_types, OUT_VALUE(tft_dtype), dtype(TFT_I8), dtype(TFT_F32));
    CALL(tft_set_default_dtype, dtype(TFT_F32));
    INFALLIBLE(tft_get_default_dtype,
               !tft_set_default_dtype(TFT_F32) && tft_get_default_dtype() == TFT_F32);
}

/* More handles than a scope holds without allocating. */
static tft_status long_chain(tft_array *out, tft_array a) {
    tft_scope s = {0};
    for (int i = 0; i < COUNT_OF(s.held); i++) a = TFT_NEW(&s, tft_retain, a);
    return tft_scope_return(out, &s, TFT_NEW(&s, tft_neg, TFT_NEW(&s, tft_transpose, a)));
}

static void try_scopes(void) {
    CALL_THROUGH(tft_scope_return, long_chain, OUT, X);
    INFALLIBLE(tft_scope_take, !tft_scope_take(NULL, TFT_OK));
    INFALLIBLE(tft_scope_keep, !tft_scope_keep(NULL, NULL));
    CALL(tft_scope_check, required(&(tft_scope){0}), TFT_OK);
    CALL(tft_scope_end, required(&(tft_scope){0}));
}

/* Enough for N by M elements of any dtype. */
static void *zeros_at(size_t misalignment) {
    size_t size = (size_t)(N * M) * 16;
    return required((char *)memset(trial_memory(size + 1), 0, size + 1) + misalignment);
}

/* Its extremes in strides would be a lie about the memory, so nothing reads the result. */
static tft_status wrap_unread(tft_array *out, void *data, int ndims, const tft_dim_t *dims,
                              tft_dtype element) {
    static const tft_dim_t strides[TFT_MAX_RANK + 1] = {0};
    return tft_wrap_buffer(out, data, ndims, dims, strides, element, true, NULL, NULL);
}

static tft_status lock_and_unlock(tft_array a) {
    void *data;
    if (a) ASIDE(tft_lock_data(&data, a));
    return tft_unlock_data(a);
}

static tft_status to_bytes_unaligned(char *out, size_t room, tft_array a) {
    return tft_to_bytes(out ? out + 1 : NULL, room ? room - 1 : 0, a);
}

typedef struct {
    char *bytes;
    size_t size;
} encoding;

static encoding encode_zeros(tft_status (*measure)(size_t *, tft_array),
                             tft_status (*encode)(void *, size_t, tft_array)) {
    tft_array zeros;
    encoding made;
    MUST(tft_zeros(&zeros, DIMS(N, M), REAL, TFT_CPU));
    MUST(measure(&made.size, zeros));
    made.bytes = malloc(made.size);
    MUST(encode(made.bytes, made.size, zeros));
    tft_release(zeros);
    return made;
}

static void try_exchanging_memory(void) {
    CALL(tft_create_array, OUT, zeros_at(1), SHAPE(N, M), dtype(REAL));
    CALL_THROUGH(tft_wrap_buffer, wrap_unread, OUT_UNSET, zeros_at(0), SHAPE(N, M), dtype(REAL));
    CALL(tft_copy_to_host, OUT_BUFFER((size_t)(N * M) * 8), ARRAY_OF(TFT_F64, N, M));
    CALL(tft_get_item, OUT_VALUE(tft_scalar), ARRAY(1, 1));
    CALL(tft_get_double, OUT_VALUE(double), ARRAY(1));
    CALL(tft_format, out_bytes(80, false), 80, X, choice(6));
    CALL(tft_lock_data, OUT_VALUE(void *), X);
    CALL_THROUGH(tft_unlock_data, lock_and_unlock, X);

    encoding own = encode_zeros(tft_get_encoded_size, tft_to_bytes);
    CALL(tft_get_encoded_size, OUT_VALUE(size_t), X);
    CALL(tft_to_bytes, OUT_BUFFER(own.size), X);
    CALL_THROUGH(tft_to_bytes, to_bytes_unaligned, OUT_BUFFER(own.size + 1), X);
    CALL(tft_from_bytes, OUT, required(own.bytes), capacity(own.size));
    free(own.bytes);

    encoding ppx = encode_zeros(tft_get_ppx_size, tft_to_ppx);
    CALL(tft_get_ppx_size, OUT_VALUE(size_t), X);
    CALL(tft_to_ppx, OUT_BUFFER(ppx.size), X);
    CALL(tft_from_ppx, OUT, required(ppx.bytes), capacity(ppx.size), position(0), dtype(REAL));
    CALL(tft_from_ppx_table, OUT, required(ppx.bytes), capacity(ppx.size), position(ppx.bytes[0]),
         dtype(REAL));
    free(ppx.bytes);
}

/* An import takes the tensor over, so that releasing it calls the deleter. */
#define DLPACK_HELPERS(suffix, managed)                                                            \
    static void discard##suffix(struct managed *tensor) {                                          \
        tft_array imported;                                                                        \
        ASIDE(tft_from_dlpack##suffix(&imported, tensor));                                         \
        tft_release(imported);                                                                     \
    }                                                                                              \
    static tft_status export##suffix(struct managed **out, tft_array a) {                          \
        tft_status status = tft_to_dlpack##suffix(out, a);                                         \
        if (status == TFT_OK) discard##suffix(*out);                                               \
        return status;                                                                             \
    }                                                                                              \
    static tft_status import##suffix(tft_array *out, tft_array a) {                                \
        struct managed *tensor = NULL;                                                             \
        if (a) ASIDE(tft_to_dlpack##suffix(&tensor, a));                                           \
        tft_status status = tft_from_dlpack##suffix(out, tensor);                                  \
        if (status != TFT_OK && tensor) discard##suffix(tensor);                                   \
        return status;                                                                             \
    }
DLPACK_HELPERS(, DLManagedTensorVersioned)
DLPACK_HELPERS(_legacy, DLManagedTensor)

static void try_dlpack(void) {
    CALL_THROUGH(tft_to_dlpack, export, OUT_VALUE(void *), X);
    CALL_THROUGH(tft_from_dlpack, import, OUT, X);
    CALL_THROUGH(tft_to_dlpack_legacy, export_legacy, OUT_VALUE(void *), X);
    CALL_THROUGH(tft_from_dlpack_legacy, import_legacy, OUT, X);
}

static const char *device_name(void) {
    static const char *const bad[] = {NULL, "", "gpu", "cuda:", "cuda:-1", "opencl:4294967296"};
    int chosen = trial_choose("name", COUNT_OF(bad), COUNT_OF(bad));
    return chosen == AS_WRITTEN ? "cpu" : bad[chosen];
}

static void try_devices(void) {
    CALL(tft_find_device, OUT_VALUE(tft_device), device_name());
    CALL(tft_list_devices, OUT_VALUE(int), OUT_VALUE(tft_device[2]), length(2));
    CALL(tft_get_device_info, OUT_VALUE(tft_device_info), CPU);
    CALL(tft_to_device, OUT, X, CPU);
    CALL(tft_synchronize, CPU);
    CALL(tft_pin_memory, OUT, ARRAY(4, 5)); /* a process may be allowed to lock little */
    CALL(tft_is_pinned, OUT_VALUE(bool), X);
}

static uint64_t draw_after(uint64_t new_seed) {
    tft_array drawn;
    tft_manual_seed(new_seed);
    MUST(tft_rand(&drawn, DIMS(4), NULL, TFT_F64, TFT_CPU));
    uint64_t digest = digest_of(drawn);
    tft_release(drawn);
    return digest;
}

static uint64_t draws_after(uint64_t draws) {
    tft_rng_state state;
    tft_set_rng_state((tft_rng_state){seed, draws});
    MUST(tft_get_rng_state(&state));
    return state.draws;
}

/* The table's arrays hold 0, 1 and 2. */
static tft_status bernoulli_of_halves(tft_array *out, tft_array a) {
    tft_array halves = NULL;
    if (a) ASIDE(tft_mul_scalar(&halves, a, tft_float(0.5)));
    tft_status status = tft_bernoulli(out, halves, &seed);
    tft_release(halves);
    return status;
}

static tft_status binomial_of_halves(tft_array *out, tft_array trials, tft_array a,
                                     tft_dtype element) {
    tft_array halves = NULL;
    if (a) ASIDE(tft_div_scalar(&halves, a, tft_int(2)));
    tft_status status = tft_rand_binomial(out, trials, halves, &seed, element);
    tft_release(halves);
    return status;
}

static void try_factories(void) {
    CALL(tft_empty, OUT_UNSET, SHAPE(N, M), dtype(REAL), CPU);
    CALL(tft_empty_strided, OUT_UNSET, SHAPE(N, M), SIZES(1, N), dtype(REAL), CPU);
    CALL(tft_zeros, OUT, SHAPE(N, M), dtype(REAL), CPU);
    CALL(tft_ones, OUT, SHAPE(N, M), dtype(REAL), CPU);
    CALL(tft_full, OUT, SHAPE(N, M), scalar(2), dtype(REAL), CPU);
    CALL(tft_arange, OUT, scalar(1), scalar(N * M), scalar(1), dtype(REAL), CPU);
    CALL(tft_arange, OUT, scalar(N * M), scalar(1), scalar(-1), dtype(TFT_I64), CPU);
    CALL(tft_linspace, OUT, scalar(1), scalar(9), number(N * M), true, dtype(REAL), CPU);
    CALL(tft_eye, OUT, number(N), number(M), number(1), dtype(REAL), CPU);
    CALL(tft_rand, OUT, SHAPE(N, M), &seed, dtype(REAL), CPU);
    CALL(tft_randn, OUT, SHAPE(N, M), &seed, dtype(REAL), CPU);
    CALL(tft_randint, OUT, number(-3), number(9), SHAPE(N, M), &seed, dtype(TFT_I16), CPU);
    CALL(tft_randperm, OUT, number(N * M), &seed, dtype(TFT_I32), CPU);
    CALL_THROUGH(tft_bernoulli, bernoulli_of_halves, OUT, X);
    CALL(tft_multinomial, OUT, X, number(2), true, &seed);
    CALL(tft_multinomial, OUT, ARRAY(N * M), number(2), false, &seed);
    CALL(tft_rand_gamma, OUT, X, &seed, dtype(REAL));
    CALL(tft_rand_poisson, OUT, X, &seed, dtype(TFT_I64));
    CALL_THROUGH(tft_rand_binomial, binomial_of_halves, OUT, X, ARRAY(M), dtype(TFT_I32));
    INFALLIBLE(tft_manual_seed, draw_after(UINT64_MAX) == draw_after(UINT64_MAX));
    CALL(tft_get_rng_state, OUT_VALUE(tft_rng_state));
    INFALLIBLE(tft_set_rng_state, draws_after(5) == 5);
}

#define AT(where) {choice(TFT_INDEX_AT), number(where)}
#define SLICE(start, stop, step)                                                                   \
    {choice(TFT_INDEX_SLICE), number(start), number(stop), number(step)}

static void try_views(void) {
    CALL(tft_reshape, OUT, X, SHAPE(M, -1));
    CALL(tft_flatten, OUT, X, axis(0), axis(1));
    CALL(tft_permute, OUT, X, rank(2), AXES(1, 0));
    CALL(tft_swap_axes, OUT, X, axis(0), axis(1));
    CALL(tft_transpose, OUT, X);
    CALL(tft_expand, OUT, ARRAY(1, M), SHAPE(2, N, -1));
    CALL(tft_squeeze, OUT, ARRAY(N, 1, M), rank(1), AXES(1));
    CALL(tft_unsqueeze, OUT, X, axis(1));
    CALL(tft_flip, OUT, X, rank(1), AXES(1));
    CALL(tft_diagonal, OUT, X, number(1), axis(0), axis(1));
    CALL(tft_sliding_windows, OUT, X, axis(1), number(2), number(1));
    CALL(tft_complex_part, OUT, ARRAY_OF(TFT_C64, N, M), true);
    CALL(tft_slice, OUT, X, axis(1), number(1), number(-1), number(2));
    CALL(tft_index, OUT, X, length(2), LIST(tft_indexer, AT(1), SLICE(1, -1, 2)));
}

static void try_copies(void) {
    CALL(tft_is_contiguous, OUT_VALUE(bool), X, choice(TFT_CONTIGUOUS_FORMAT));
    CALL(tft_clone, OUT, X, choice(TFT_CONTIGUOUS_FORMAT));
    CALL(tft_cast, OUT, X, dtype(TFT_I16));
    CALL(tft_assign, X, ARRAY_OF(TFT_BOOL, N, M));
    CALL(tft_fill, X, scalar(5));
}

static void try_joining(void) {
    CALL(tft_concat, OUT, length(2), LIST(tft_array, X, ARRAY_OF(TFT_I8, N, M)), axis(1));
    CALL(tft_stack, OUT, length(2), LIST(tft_array, X, X), axis(1));
    CALL(tft_tile, OUT, X, SHAPE(2, 1, 2));
    CALL(tft_repeat, OUT, X, ARRAY_OF(TFT_I64, M), axis(1));
    CALL(tft_repeat, OUT, X, ARRAY_OF(TFT_I64, 1), axis(0));
    CALL(tft_roll, OUT, X, length(2), SIZES(1, -2), AXES(0, 1));
    CALL(tft_tril, OUT, X, number(1));
    CALL(tft_triu, OUT, X, number(1));
    CALL(tft_pad, OUT, X, rank(1), SIZES(1, -1), choice(TFT_PAD_CONSTANT), scalar(2));
    CALL(tft_pad, OUT, X, rank(2), SIZES(1, 1, 0, 1), choice(TFT_PAD_REFLECT), tft_int(0));
    CALL(tft_pad_backward, OUT, X, rank(1), SIZES(1, -1), choice(TFT_PAD_REPLICATE));
    CALL(tft_pixel_shuffle, OUT, ARRAY(4, N, 2), number(2));
}

/* [1:, array] */
#define KEY(array)                                                                                 \
    length(2), LIST(tft_indexer, SLICE(1, INT64_MAX, 1), {TFT_INDEX_AT}),                          \
        LIST(tft_array, NULL, array)

static void try_indexing_by_arrays(void) {
    CALL(tft_take, OUT, X, ARRAY_OF(TFT_I64, M), axis(1));
    CALL(tft_take_along_axis, OUT, X, ARRAY_OF(TFT_I32, N, M), axis(0));
    CALL(tft_gather, OUT, X, KEY(OPTIONAL(TFT_I64, M)));
    CALL(tft_gather, OUT, X, KEY(OPTIONAL(TFT_BOOL, M)));
    CALL(tft_scatter, X, KEY(OPTIONAL(TFT_I64, M)), ARRAY_OF(TFT_I8, N - 1, M));
    CALL(tft_scatter, X, KEY(OPTIONAL(TFT_BOOL, M)), ARRAY(1));
    CALL(tft_scatter, X, length(1), NULL, LIST(tft_array, ARRAY_OF(TFT_I64, N)), ARRAY(M));
    CALL(tft_scatter, X, length(1), NULL, LIST(tft_array, ARRAY_OF(TFT_BOOL, N, M)), ARRAY(1));
    CALL(tft_scatter_add, X, KEY(OPTIONAL(TFT_I32, M)), ARRAY(N - 1, M));
    CALL(tft_scatter_along_axis, X, ARRAY_OF(TFT_I32, N, M), X, axis(1));
    CALL(tft_scatter_add_along_axis, X, ARRAY_OF(TFT_I64, N, M), X, axis(0));
    CALL(tft_scatter_reduce_along_axis, X, ARRAY_OF(TFT_I64, N, M), X, axis(1),
         choice(TFT_SCATTER_MEAN), false);
    CALL(tft_scatter_reduce_along_axis, X, ARRAY_OF(TFT_I64, N, M), X, axis(1),
         choice(TFT_SCATTER_MAX), true);
    CALL(tft_index_copy, X, ARRAY_OF(TFT_I64, N), X, axis(0));
    CALL(tft_index_add, X, ARRAY_OF(TFT_I32, M), X, axis(1), scalar(2));
    CALL(tft_one_hot, OUT, ARRAY_OF(TFT_I32, N, M), number(3));
    CALL(tft_nonzero, OUT, X);
}

static void try_sorting(void) {
    CALL(tft_sort, OUT, X, axis(0), true, false);
    CALL(tft_sort, OUT, ARRAY(N * M), axis(0), false, true);
    CALL(tft_argsort, OUT, X, axis(1), false, true);
    CALL(tft_topk, OUT, OUT, X, number(2), axis(0), true);
    CALL(tft_topk, OUT, OUT, ARRAY(N * M), number(3), axis(0), false);
    CALL(tft_kthvalue, OUT, OUT, X, number(2), axis(1), false);
    CALL(tft_searchsorted, OUT, ARRAY(3), X, true, OPTIONAL(TFT_I64, 3));
    CALL(tft_unique_values, OUT, X);
    CALL(tft_unique_counts, OUT, OUT, X);
    CALL(tft_unique_inverse, OUT, OUT, X);
    CALL(tft_unique_all, OUT, OUT, OUT, OUT, X);
    CALL(tft_isin, OUT, X, ARRAY(2), false);
    CALL(tft_isin, OUT, X, ARRAY_OF(TFT_I32, N, M), true);
}

/* clang-format off */
#define UNARY(name) CALL(tft_##name, OUT, X);
#define BINARY_ON(name, array) \
    CALL(tft_##name, OUT, array, array); \
    CALL(tft_##name##_scalar, OUT, array, scalar(2)); \
    CALL(tft_scalar_##name, OUT, scalar(2), array);
#define BINARY(name) BINARY_ON(name, X)
#define BITWISE(name) BINARY_ON(bitwise_##name, ARRAY_OF(TFT_I32, N, M))

static void try_named_operations(void) {
    UNARY(abs) UNARY(neg) UNARY(positive) UNARY(sign) UNARY(square) UNARY(reciprocal) UNARY(sqrt)
    UNARY(rsqrt) UNARY(conj) UNARY(real) UNARY(imag) UNARY(floor) UNARY(ceil) UNARY(trunc)
    UNARY(round) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10)
    UNARY(log1p) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh)
    UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(erf) UNARY(sigmoid)
    UNARY(relu) UNARY(gelu) UNARY(gelu_tanh) UNARY(isnan) UNARY(isinf) UNARY(isfinite)
    UNARY(signbit) UNARY(logical_not) UNARY(digamma) UNARY(erfc) UNARY(lgamma)
    CALL(tft_bitwise_not, OUT, ARRAY_OF(TFT_I32, N, M));

    BINARY(add) BINARY(sub) BINARY(mul) BINARY(div) BINARY(floor_divide) BINARY(remainder)
    BINARY(pow) BINARY(maximum) BINARY(minimum) BINARY(atan2) BINARY(hypot) BINARY(logaddexp)
    BINARY(copysign) BINARY(nextafter) BINARY(eq) BINARY(ne) BINARY(lt) BINARY(le) BINARY(gt)
    BINARY(ge) BINARY(logical_and) BINARY(logical_or) BINARY(logical_xor) BINARY(polygamma)
    BITWISE(and) BITWISE(or) BITWISE(xor) BITWISE(left_shift) BITWISE(right_shift)
}
/* clang-format on */

/* target += target.T, which needs a copy of what it reads. */
static tft_status add_own_transpose(tft_array target) {
    tft_array flipped = NULL;
    if (target) ASIDE(tft_transpose(&flipped, target));
    tft_status status = tft_apply_into(target, TFT_OP_ADD, 2, (tft_operand[]){{target}, {flipped}});
    tft_release(flipped);
    return status;
}

static void try_other_operations(void) {
    CALL(tft_where, OUT, ARRAY_OF(TFT_BOOL, N, M), X, ARRAY(M));
    CALL(tft_clip, OUT, X, ARRAY(N, 1), X);
    CALL(tft_add_scaled, OUT, X, X, scalar(2));
    CALL(tft_sub_scaled, OUT, X, X, scalar(2));
    CALL(tft_addcmul, OUT, X, X, X, scalar(2));
    CALL(tft_addcdiv, OUT, X, X, X, scalar(2));
    CALL(tft_apply, OUT, choice(TFT_OP_SUB), rank(2),
         LIST(tft_operand, {OPTIONAL(REAL, N, M)}, {NULL, scalar(2)}));
    CALL(tft_apply_into, X, choice(TFT_OP_SUB), rank(2),
         LIST(tft_operand, {OPTIONAL(REAL, N, M)}, {NULL, scalar(2)}));
    CALL_THROUGH(tft_apply_into, add_own_transpose, ARRAY(M, M));
}

/* Along each axis, and along one that is long enough to be shared among threads. */
#define REDUCTION(function, ...)                                                                   \
    CALL(function, OUT, X, rank(1), AXES(0), __VA_ARGS__);                                         \
    CALL(function, OUT, X, rank(1), AXES(1), __VA_ARGS__);                                         \
    CALL(function, OUT, ARRAY(N, 2, M), rank(2), AXES(0, 2), __VA_ARGS__)

static void try_reductions(void) {
    REDUCTION(tft_sum, false);
    REDUCTION(tft_prod, true);
    REDUCTION(tft_sum_as, false, dtype(TFT_I8));
    REDUCTION(tft_prod_as, false, dtype(TFT_F64));
    REDUCTION(tft_mean, false);
    REDUCTION(tft_mean_as, false, dtype(TFT_F64));
    REDUCTION(tft_var, false, real_number(1));
    REDUCTION(tft_std, true, real_number(0));
    REDUCTION(tft_max, false);
    REDUCTION(tft_min, false);
    REDUCTION(tft_argmax, false);
    REDUCTION(tft_argmin, true);
    REDUCTION(tft_any, false);
    REDUCTION(tft_all, false);
    REDUCTION(tft_count_nonzero, false);
    CALL(tft_count_nonzero, OUT, ARRAY_OF(TFT_BOOL, N, 4 * M), -1, NULL, false);
    REDUCTION(tft_logsumexp, false);
    CALL(tft_cumulative_sum, OUT, X, axis(1), true);
    CALL(tft_cumulative_prod, OUT, X, axis(1), false);
    CALL(tft_cumulative_sum_as, OUT, X, axis(0), true, dtype(TFT_F64));
    CALL(tft_cumulative_prod_as, OUT, X, axis(0), false, dtype(TFT_I8));
    CALL(tft_diff, OUT, X, axis(1), number(3));
    CALL(tft_isclose, OUT, X, X, 1e-5, 1e-8, true);
    CALL(tft_interp, OUT, X, ARRAY(3), ARRAY(3));
    CALL(tft_gradient, OUT, X, axis(1), 0.5, choice(2));
    CALL(tft_cov, OUT, ARRAY(3, 5), 1.0);
    CALL(tft_kron, OUT, ARRAY(2, 1, 2), ARRAY(2, 3));
    CALL(tft_softmax, OUT, X, axis(0));
    CALL(tft_softmax, OUT, X, axis(1));
    CALL(tft_log_softmax, OUT, X, axis(1));
    CALL(tft_layer_norm, OUT, X, SHAPE(M), OPTIONAL(REAL, M), OPTIONAL(REAL, M), real_number(1e-5));
    CALL(tft_rms_norm, OUT, X, SHAPE(M), OPTIONAL(REAL, M), real_number(1e-5));
    CALL(tft_group_norm, OUT, X, number(1), OPTIONAL(REAL, M), OPTIONAL(REAL, M),
         real_number(1e-5));
    CALL(tft_batch_norm, OUT, X, ARRAY(M), ARRAY(M), OPTIONAL(REAL, M), OPTIONAL(REAL, M), false,
         real_number(0.1), real_number(1e-5));
    CALL(tft_batch_norm, OUT, X, ARRAY(M), ARRAY(M), NULL, NULL, true, 0.1, 1e-5);
    CALL(tft_instance_norm, OUT, ARRAY(N, 2, M), NULL, NULL, OPTIONAL(REAL, 2), OPTIONAL(REAL, 2),
         true, real_number(0.1), real_number(1e-5));
    CALL(tft_batch_norm_backward, OUT, OUT, OUT, X, X, ARRAY(M), ARRAY(M), OPTIONAL(REAL, M),
         real_number(1e-5));
    CALL(tft_group_norm_backward, OUT, OUT, OUT, X, X, number(1), OPTIONAL(REAL, M),
         real_number(1e-5));

#define WINDOW LIST(tft_window, {number(3), number(1), number(1), number(1)})
    CALL(tft_max_pool, OUT, X, rank(1), WINDOW, true);
    CALL(tft_max_pool_indices, OUT, X, rank(1), WINDOW, true);
    CALL(tft_max_pool_backward, OUT, ARRAY(N, 2), ARRAY_OF(TFT_I64, N, 2), X, rank(1));
    CALL(tft_avg_pool, OUT, X, rank(1), WINDOW, false, true, number(0));
    CALL(tft_avg_pool_backward, OUT, X, SHAPE(M), WINDOW, false, true, number(0));
    CALL(tft_adaptive_max_pool, OUT, X, SHAPE(2));
    CALL(tft_adaptive_max_pool_indices, OUT, X, SHAPE(2));
    CALL(tft_adaptive_avg_pool, OUT, X, SHAPE(2));
    CALL(tft_interpolate, OUT, X, SHAPE(7), NULL, choice(TFT_CUBIC), true);
    CALL(tft_interpolate_backward, OUT, X, SHAPE(7), NULL, choice(TFT_LINEAR), false);
    CALL(tft_interpolate_backward, OUT, X, SHAPE(2 * M), NULL, TFT_AREA, false);
    CALL(tft_unfold, OUT, X, rank(1), WINDOW);
    CALL(tft_fold, OUT, ARRAY(3, M), SHAPE(M), WINDOW);
}

static void try_convolutions(void) {
    CALL(tft_conv, OUT, X, ARRAY(2, N, 3), OPTIONAL(REAL, 2), rank(1), WINDOW, number(1), NULL);
    CALL(tft_conv, OUT, X, ARRAY(N, 1, 3), NULL, 1, WINDOW, N, (tft_dim_t[]){number(M + 1)});
    CALL(tft_conv_transpose, OUT, X, ARRAY(N, 2, 3), OPTIONAL(REAL, 2), rank(1), WINDOW, number(1),
         NULL);
    CALL(tft_conv_weight_backward, OUT, X, ARRAY(2, M), rank(1), WINDOW, number(1));

    /* Large enough for Winograd's transforms. */
    const tft_window square[] = {{3, 1, 1, 1}, {3, 1, 1, 1}};
    CALL(tft_conv, OUT, ARRAY(32, 16, 16), ARRAY(32, 32, 3, 3), NULL, 2, square, 1, NULL);
    CALL(tft_conv_weight_backward, OUT, ARRAY(32, 16, 16), ARRAY(32, 16, 16), 2, square, 1);
}

static void try_signals(void) {
    CALL(tft_fft, OUT, X, rank(1), AXES(0), NULL, choice(TFT_FFT_ORTHO));
    CALL(tft_ifft, OUT, ARRAY(3), 1, AXES(0), (tft_dim_t[]){number(131)}, TFT_FFT_BACKWARD);
    CALL(tft_rfft, OUT, X, -1, NULL, NULL, choice(TFT_FFT_BACKWARD));
    CALL(tft_ihfft, OUT, X, rank(1), AXES(1), NULL, choice(TFT_FFT_BACKWARD));
    CALL(tft_irfft, OUT, X, -1, NULL, NULL, choice(TFT_FFT_FORWARD));
    CALL(tft_hfft, OUT, ARRAY_OF(TFT_C64, 3), rank(1), AXES(0), NULL, choice(TFT_FFT_BACKWARD));
    CALL(tft_stft, OUT, X, ARRAY(2), number(2));
    CALL(tft_signal_convolve, OUT, X, ARRAY(1, 2), rank(1), AXES(1), choice(TFT_CONVOLVE_SAME),
         choice(TFT_CONVOLVE_DIRECT));
    CALL(tft_signal_convolve, OUT, ARRAY_OF(TFT_I32, 2100), ARRAY_OF(TFT_I8, 2), -1, NULL,
         TFT_CONVOLVE_FULL, TFT_CONVOLVE_FFT);
    CALL(tft_signal_convolve, OUT, ARRAY(2100), ARRAY(2), -1, NULL, TFT_CONVOLVE_SAME,
         TFT_CONVOLVE_FFT);
    CALL(tft_fft, OUT, ARRAY(16, 131), 1, AXES(1), NULL, TFT_FFT_BACKWARD);
    CALL(tft_signal_correlate, OUT, ARRAY(5), ARRAY_OF(TFT_C64, 2), rank(1), AXES(0),
         choice(TFT_CONVOLVE_VALID), choice(TFT_CONVOLVE_AUTO));

    tft_array signal, spectrum;
    tft_set_cache_limit(SIZE_MAX);
    MUST(tft_ones(&signal, DIMS(12), TFT_F32, TFT_CPU));
    MUST(tft_rfft(&spectrum, signal, -1, NULL, NULL, TFT_FFT_BACKWARD));
    tft_release(signal);
    tft_release(spectrum);
    CHECK(memory_outstanding() > 0, "no plan was kept");
    tft_empty_cache();
    CHECK(memory_outstanding() == 0, "a plan outlived tft_empty_cache()");
    tft_set_cache_limit(0);
}

/* Negates memory that the caller can reach, which is deferred to the end of the scope. */
static tft_status fuse_around(tft_array a) {
    tft_array negated;
    void *data;
    if (!a) return tft_fuse_end(); /* which no tft_fuse_begin() came before */
    ASIDE(tft_lock_data(&data, a));
    tft_fuse_begin();
    ASIDE(tft_logical_not(&negated, a));
    tft_status status = tft_fuse_end();
    tft_release(negated);
    return status;
}

static void try_deferred_work(void) {
    CALL(tft_eval, X);
    CALL(tft_evaluate, length(3), LIST(tft_array, X, X, ARRAY_OF(TFT_I8, N, M)));
    CALL_THROUGH(tft_fuse_end, fuse_around, X);
    INFALLIBLE(tft_fuse_begin, (tft_fuse_begin(), tft_fuse_end() == TFT_OK));
}

static void try_products(void) {
    CALL(tft_matmul, OUT, X, ARRAY(M, N));
    CALL(tft_matmul, OUT, ARRAY(2, 2, M), ARRAY_OF(TFT_I8, M, N));
    CALL(tft_matmul, OUT, ARRAY(2, N * M), ARRAY(N * M, 2));
    CALL(tft_dot, OUT, X, ARRAY(2, M, 3));
    CALL(tft_tensordot, OUT, X, ARRAY(3, N), rank(1), AXES(0), AXES(1));
    CALL(tft_vecdot, OUT, X, X, axis(1));
    CALL(tft_einsum, OUT, required((char[]){"ij,kjl,km->li"}), length(3),
         LIST(tft_array, X, ARRAY(2, M, 3), ARRAY(2, 4)));
    CALL(tft_einsum, OUT, required((char[]){"...j,...j"}), length(2), LIST(tft_array, X, X));
    CALL(tft_addmm, OUT, ARRAY(N), X, ARRAY(M, N), scalar(2), scalar(3));
    CALL(tft_addmv, OUT, ARRAY(N), X, ARRAY(M), scalar(2), scalar(3));
    CALL(tft_addbmm, OUT, X, ARRAY(2, N, 9), ARRAY(2, 9, M), scalar(2), scalar(3));
    CALL(tft_addmm_into, X, ARRAY(N, N), X, scalar(2), scalar(3));
    CALL(tft_addmv_into, ARRAY(N), X, ARRAY(M), scalar(2), scalar(3));
    CALL(tft_addbmm_into, X, ARRAY(2, N, 9), ARRAY(2, 9, M), scalar(2), scalar(3));
}

/* The second is composed of other commands. */
static const tft_attention_options tiled = {0.5, true, true}, dropping = {0.5, true, true, 0.25, 7};

static void try_attention(const tft_attention_options *options) {
    CALL(tft_scaled_dot_product_attention, OUT, OUT, ARRAY(4, N, 3), ARRAY(2, M, 3), ARRAY(1, M, 2),
         OPTIONAL(TFT_BOOL, N, M), required((void *)options));
    CALL(tft_scaled_dot_product_attention_backward, OUT, OUT, OUT, ARRAY(4, N, 2), ARRAY(4, N, 2),
         ARRAY(4, N), ARRAY(4, N, 3), ARRAY(2, M, 3), ARRAY(1, M, 2), OPTIONAL(REAL, N, M),
         required((void *)options));
}

/* A layer of 2 units on 5 steps of a batch of N. OMITTED is an output that may be null. */
#define OMITTED trial_array_output(false)
#define LAYER(gates, ...)                                                                          \
    LIST(tft_recurrent_call, {.input = ARRAY(5, N, 3),                                             \
                              .hidden = OPTIONAL(REAL, N, 2),                                      \
                              .weight_ih = ARRAY(2 * gates, 3),                                    \
                              .weight_hh = ARRAY(2 * gates, 2),                                    \
                              .bias_ih = OPTIONAL(REAL, 2 * gates),                                \
                              .bias_hh = OPTIONAL(REAL, 2 * gates),                                \
                              __VA_ARGS__})
#define LSTM_LAYER LAYER(4, .cell = OPTIONAL(REAL, N, 2), .weight_hr = OPTIONAL(REAL, 2, 2))
#define GRADIENTS(...)                                                                             \
    LIST(tft_recurrent_gradients,                                                                  \
         {OMITTED, OMITTED, .weight_ih = OMITTED, OMITTED, OMITTED, OMITTED, __VA_ARGS__})
#define SAVED(parts) ARRAY_OF(REAL == TFT_F16 ? TFT_F32 : REAL, 5 * N, 2 * parts)

static void try_recurrent_layers(void) {
    CALL(tft_rnn, OUT, OMITTED, OMITTED, LAYER(1, .relu = true));
    CALL(tft_gru, OUT, OMITTED, NULL, LAYER(3, .reverse = true));
    CALL(tft_lstm, OUT, OMITTED, OMITTED, OMITTED, LSTM_LAYER);
    CALL(tft_rnn_backward, GRADIENTS(.cell = NULL), OPTIONAL(REAL, 5, N, 2), NULL, SAVED(2),
         LAYER(1, .relu = false));
    CALL(tft_gru_backward, GRADIENTS(.cell = NULL), NULL, OPTIONAL(REAL, N, 2), SAVED(5),
         LAYER(3, .reverse = false));
    CALL(tft_lstm_backward, GRADIENTS(.cell = OMITTED, .weight_hr = OMITTED),
         OPTIONAL(REAL, 5, N, 2), NULL, OPTIONAL(REAL, N, 2), SAVED(7), LSTM_LAYER);
}

/* The matrices of arguments.h repeat their rows. This one is also positive definite. */
static tft_array regular(tft_dim_t n) {
    tft_array identity;
    ASIDE(tft_eye(&identity, n, n, 0, REAL, TFT_CPU));
    suspend_failures();
    trial_add_input(identity, digest_of(identity));
    resume_failures();
    return required(identity);
}

static bool has_lapack(void) {
    tft_array one, values = NULL;
    ASIDE(tft_ones(&one, DIMS(1, 1), TFT_F32, TFT_CPU));
    tft_status status = tft_eigh(&values, NULL, one);
    tft_release(one);
    tft_release(values);
    return status == TFT_OK;
}

static void try_linear_algebra(void) {
    const tft_dim_t n = N < 40 ? N : 40; /* which is blocked, and allocates seldom enough */
    CALL(tft_solve, OUT, regular(n), ARRAY(2, n, M));
    CALL(tft_solve_triangular, OUT, ARRAY(n, n), ARRAY(n), false, true);
    CALL(tft_inv, OUT, regular(n));
    CALL(tft_lstsq, OUT, regular(n), ARRAY(n), 0);
    CALL(tft_det, OUT, ARRAY(n, n));
    CALL(tft_slogdet, OUT, OUT, ARRAY(9, 20, 20));
    CALL(tft_lu_factor, OUT, OUT, ARRAY(n, M));
    CALL(tft_lu_order, OUT, ARRAY_OF(TFT_I32, 2, 3), 4);
    CALL(tft_lu_solve, OUT, regular(n), ARRAY_OF(TFT_I64, n), ARRAY(n, 2));
    CALL(tft_cholesky, OUT, regular(N), true);
    CALL(tft_qr, trial_array_output(false), OUT, ARRAY_OF(TFT_C64, n, n / 2), true);
    if (!has_lapack()) {
        INFALLIBLE(tft_svd, strstr(tft_last_error(), "LAPACK"));
        trial_note_covered("tft_eigh");
        trial_note_covered("tft_eig");
        return;
    }
    CALL(tft_lstsq, OUT, ARRAY(4, 5), ARRAY(4), real_number(1e-3));
    CALL(tft_svd, OUT, OUT, OUT, ARRAY(4, 5), true);
    CALL(tft_eigh, OUT, trial_array_output(false), ARRAY(4, 4));
    CALL(tft_eig, OUT, trial_array_output(false), ARRAY(4, 4));
}

static void try_quantised_weights(void) {
    CALL(tft_block_size, OUT_VALUE(tft_dim_t), OUT_VALUE(tft_dim_t), choice(TFT_Q4_K));
    CALL(tft_quantize, OUT, ARRAY(N, 160), choice(TFT_Q8_0));
    CALL(tft_quantize, OUT, ARRAY(N, 160), choice(TFT_Q4_0));
    CALL(tft_dequantize, OUT, ARRAY_OF(TFT_U8, N, 210), choice(TFT_Q6_K));
    CALL(tft_quantized_linear, OUT, ARRAY(2, 256), ARRAY_OF(TFT_U8, M, 144), choice(TFT_Q4_K));
    CALL(tft_quantized_linear, OUT, ARRAY(3, N, 256), ARRAY_OF(TFT_U8, M, 176), choice(TFT_Q5_K));
    CALL(tft_quantized_matmul, OUT, X, ARRAY_OF(TFT_U8, M, 44), choice(TFT_Q5_0));
}

/* It gives every pass something to do. The rest of the arrays are weights. */
static tft_status capture_layers(tft_graph *out, int ninputs, const tft_array *inputs,
                                 tft_array x) {
    const tft_window windows[] = {{3, 1, 1, 1}, {3, 1, 1, 1}};
    tft_scope s = {0};
    tft_array filters = TFT_NEW(&s, tft_randn, DIMS(8, 1, 3, 3), &seed, REAL, TFT_CPU);
    tft_array channels = TFT_NEW(&s, tft_rand, DIMS(8), &seed, REAL, TFT_CPU);
    tft_array weight = TFT_NEW(&s, tft_randn, DIMS(3, 8), &seed, REAL, TFT_CPU);
    tft_array state = TFT_NEW(&s, tft_zeros, DIMS(1, 3), REAL, TFT_CPU);
    if (TFT_DO(&s, tft_capture_begin()) != TFT_OK) return tft_scope_end(&s);
    tft_array y = TFT_NEW(&s, tft_reshape, x, DIMS(1, 1, N, M));
    y = TFT_NEW(&s, tft_conv, y, filters, NULL, 2, windows, 1, NULL);
    y = TFT_NEW(&s, tft_batch_norm, y, channels, channels, channels, NULL, false, 0.1, 0.5);
    y = TFT_NEW(&s, tft_max_pool, TFT_NEW(&s, tft_relu, y), 2, windows, false);
    y = TFT_NEW(&s, tft_mean, TFT_NEW(&s, tft_square, y), 2, (int[]){2, 3}, false);
    y = TFT_NEW(&s, tft_matmul, y, TFT_NEW(&s, tft_transpose, TFT_NEW(&s, tft_exp, weight)));
    TFT_DO(&s, tft_assign(state, y));
    y = TFT_NEW(&s, tft_concat, 2, (tft_array[]){TFT_NEW(&s, tft_sin, y), state}, 0);
    tft_status status = tft_capture_end(s.status == TFT_OK ? out : NULL, ninputs, inputs, 1, &y);
    tft_scope_check(&s, status);
    return tft_scope_end(&s);
}

static tft_status capture_and_release(bool has_output, int ninputs, const tft_array *inputs) {
    tft_graph graph = NULL;
    tft_status status =
        capture_layers(has_output ? &graph : NULL, ninputs, inputs, inputs ? *inputs : NULL);
    CHECK((status == TFT_OK) == (graph != NULL), "the output does not match the status");
    tft_graph_release(graph);
    return status;
}

/* What a graph keeps from its first run would count as leaked, so each call has a new one. */
static tft_graph new_graph(void) {
    tft_graph graph;
    tft_array x;
    suspend_failures();
    MUST(tft_zeros(&x, DIMS(N, M), REAL, TFT_CPU));
    MUST(capture_layers(&graph, 1, &x, x));
    tft_release(x);
    resume_failures();
    return graph;
}

static tft_status run_new_graph(tft_array *out, bool has_graph, int ninputs,
                                const tft_array *inputs) {
    tft_graph graph = has_graph ? new_graph() : NULL;
    tft_status status = tft_graph_run(out, 1, graph, ninputs, inputs);
    tft_graph_release(graph);
    return status;
}

static tft_status save_new_graph(bool has_graph, const char *path) {
    tft_graph graph = has_graph ? new_graph() : NULL;
    tft_status status = tft_graph_save(graph, path);
    tft_graph_release(graph);
    return status;
}

static tft_status load_and_run(tft_array *out, bool has_output, const char *path, tft_array x) {
    tft_graph graph = NULL;
    tft_status status = tft_graph_load(has_output ? &graph : NULL, path);
    CHECK((status == TFT_OK) == (graph != NULL), "the output does not match the status");
    if (status == TFT_OK) status = tft_graph_run(out, 1, graph, 1, &x);
    tft_graph_release(graph);
    return status;
}

static void try_graphs(void) {
    char *path = scratch_path(FILE_OF_ROWS);
    tft_graph graph = new_graph();
    MUST(tft_graph_save(graph, path));
    trial_note_covered("tft_capture_begin");
    CALL_THROUGH(tft_capture_end, capture_and_release, required(&graph), length(1),
                 LIST(tft_array, X));
    CALL_THROUGH(tft_graph_run, run_new_graph, OUT, required(&graph), length(1),
                 LIST(tft_array, X));
    CALL_THROUGH(tft_graph_load, load_and_run, OUT, required(&graph), required(path), X);
    CALL_THROUGH(tft_graph_save, save_new_graph, required(&graph), required(path));
    CALL(tft_graph_get_counts, OUT_VALUE(tft_graph_counts), required(graph));
    CALL(tft_graph_get_input, OUT_VALUE(tft_dtype), OUT_VALUE(int),
         OUT_VALUE(tft_dim_t[TFT_MAX_RANK]), required(graph), choice(0));
    CALL(tft_graph_describe, OUT_VALUE(size_t), OUT_VALUE(char[99]), 99, required(graph));
    INFALLIBLE(tft_graph_release,
               (tft_graph_release(NULL), tft_graph_release(graph), memory_outstanding() == 0));
}

static tft_status create_and_release(bool has_output, int64_t max_events) {
    tft_profile profile = NULL;
    tft_status status = tft_profile_create(has_output ? &profile : NULL, max_events);
    CHECK((status == TFT_OK) == (profile != NULL), "the output does not match the status");
    tft_profile_release(profile);
    return status;
}

/* A profile that has no memory for an event drops it, and the call goes on. */
static tft_status sum_while_recording(tft_array *out, tft_array a) {
    tft_profile profile;
    tft_profile_counts counts;
    ASIDE(tft_profile_create(&profile, 10));
    MUST(tft_profile_start(profile));
    tft_status status = tft_sum(out, a, -1, NULL, false);
    MUST(tft_profile_get_counts(&counts, profile));
    CHECK(status != TFT_OK || counts.events + counts.dropped > 0, "the sum went unnoticed");
    tft_profile_release(profile);
    return status;
}

static tft_status start_and_stop(tft_profile profile) {
    tft_status started = tft_profile_start(profile), stopped = tft_profile_stop(profile);
    CHECK(started == stopped, "only one of the two failed");
    return stopped;
}

static void try_profiling(void) {
    tft_profile profile;
    tft_array zeros;
    CALL_THROUGH(tft_profile_create, create_and_release, required(&profile), number(10));
    CALL_THROUGH(tft_profile_start, sum_while_recording, OUT, X);
    ASIDE(tft_profile_create(&profile, 1));
    ASIDE(tft_profile_start(profile));
    ASIDE(tft_zeros(&zeros, DIMS(2), TFT_F32, TFT_CPU));
    ASIDE(tft_profile_stop(profile));
    tft_release(zeros);
    CALL_THROUGH(tft_profile_stop, start_and_stop, required(profile));
    CALL(tft_profile_get_counts, OUT_VALUE(tft_profile_counts), required(profile));
    CALL(tft_profile_get_event, OUT_VALUE(tft_profile_event), required(profile), number(0));
    INFALLIBLE(tft_profile_release, (tft_profile_release(NULL), tft_profile_release(profile),
                                     memory_outstanding() == 0));
}

static void try_statistics(void) {
    CALL(tft_erfinv, OUT, X);
    CALL(tft_ndtr, OUT, X);
    CALL(tft_logit, OUT, X);
    CALL(tft_xlogy, OUT, X, ARRAY(M));
    CALL(tft_nansum, OUT, X, rank(1), AXES(0), false);
    CALL(tft_nanmean, OUT, X, rank(1), AXES(1), false);
    CALL(tft_nanmax, OUT, X, rank(1), AXES(0), false);
    CALL(tft_nanmin, OUT, X, rank(1), AXES(1), false);
    CALL(tft_median, OUT, X, rank(1), AXES(0), false);
    CALL(tft_nanmedian, OUT, X, rank(1), AXES(1), false);
    CALL(tft_quantile, OUT, X, ARRAY(2), rank(1), AXES(0), true, choice(TFT_QUANTILE_HAZEN));
    CALL(tft_nanquantile, OUT, X, ARRAY(2), rank(1), AXES(1), false, choice(TFT_QUANTILE_LOWER));
    CALL(tft_partition, OUT, X, ARRAY_OF(TFT_I32, 2), axis(0));
    CALL(tft_argpartition, OUT, X, ARRAY_OF(TFT_I64, 1), axis(1));
    CALL(tft_histogram_bin_edges, OUT, X, number(5), NULL);
    CALL(tft_histogram_bin_edges, OUT, X, number(5), ((double[]){real_number(0), real_number(2)}));
    CALL(tft_histogram, OUT, X, ARRAY(3), OPTIONAL(REAL, N, M));
    CALL(tft_bincount, OUT, ARRAY_OF(TFT_I32, N * M), OPTIONAL(REAL, N * M), number(2));
}

#define BORDER choice(TFT_BORDER_MIRROR), real_number(1)
#define ORIGINS ((tft_dim_t[TFT_MAX_RANK + 1]){number(0)})

static void try_filters(void) {
    CALL(tft_correlate_filter, OUT, X, ARRAY(2, 3), ORIGINS, BORDER, dtype(REAL));
    CALL(tft_convolve_filter, OUT, X, ARRAY(3), NULL, TFT_BORDER_CONSTANT, real_number(1), REAL);
    CALL(tft_correlate_filter1d, OUT, X, ARRAY(3), axis(0), number(1), BORDER, REAL);
    CALL(tft_convolve_filter1d, OUT, X, ARRAY(2), axis(1), number(0), BORDER, REAL);
    CALL(tft_gaussian_filter, OUT, X, rank(2),
         required((double[TFT_MAX_RANK + 1]){real_number(1), 1}),
         ((int[TFT_MAX_RANK + 1]){choice(1)}), NULL, BORDER, dtype(REAL));
    CALL(tft_uniform_filter, OUT, X, SHAPE(3, 2), ORIGINS, BORDER, dtype(TFT_I32));
    CALL(tft_sobel, OUT, X, axis(0), BORDER, dtype(REAL));
    CALL(tft_rank_filter, OUT, X, number(1), rank(2), NULL, ARRAY(2, 3), ORIGINS, BORDER);
    CALL(tft_median_filter, OUT, X, SHAPE(3, 4), NULL, NULL, BORDER);
    CALL(tft_minimum_filter, OUT, X, SHAPE(3, 2), NULL, NULL, TFT_BORDER_CONSTANT, real_number(1));
    CALL(tft_maximum_filter, OUT, X, rank(1), NULL, ARRAY(3), NULL, BORDER);
    CALL(tft_map_coordinates, OUT, X, ARRAY(2, M), choice(1), BORDER, dtype(REAL));
    CALL(tft_affine_transform, OUT, X, ARRAY(2, 2), ARRAY(2), SHAPE(M, N), choice(1), BORDER, REAL);
}

void try_every_function(void) {
    try_the_library();
    try_handles();
    try_scopes();
    try_exchanging_memory();
    try_dlpack();
    try_devices();
    try_factories();
    try_views();
    try_copies();
    try_joining();
    try_indexing_by_arrays();
    try_sorting();
    try_named_operations();
    try_other_operations();
    try_reductions();
    try_statistics();
    try_filters();
    try_deferred_work();
    try_convolutions();
    try_signals();
    try_attention(&tiled);
    try_attention(&dropping);
    try_recurrent_layers();
    try_products();
    try_linear_algebra();
    try_quantised_weights();
    if (current.form <= DEFERRED) try_graphs(); /* its rows are long */
    try_profiling();
}
