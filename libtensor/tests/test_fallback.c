/* A device that has memory and no kernels, so that every kind of command falls back to the host.
 * The linker puts these two in the place of the OpenCL driver and the GPU's table. */
#include <stdlib.h>
#include <string.h>

#include "command/command.h"
#undef COUNT_OF /* check.h has its own */
#include "check.h"

extern const backend __real_gpu_backend;
backend __wrap_gpu_backend;

static tft_status start(int *count) { return *count = 1, TFT_OK; }

static tft_status open_device(void **context, device_facts *facts, int index) {
    *context = NULL;
    *facts = (device_facts){"no kernels", 1 << 30, 1 << 30, index == 0};
    return TFT_OK;
}

/* Its bytes are stored inverted, so that the host gets wrong results if it reads them in place. */
static tft_status copy_inverted(char *to, const char *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) to[i] = (char)~from[i];
    return TFT_OK;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static tft_status allocate(void *context, void **memory, size_t bytes) {
    return (*memory = calloc(1, bytes)) ? TFT_OK : TFT_ERR_MEMORY;
}

static void release(void *context, void *memory) { free(memory); }

static tft_status upload(void *context, device_address to, const void *from, size_t bytes) {
    return copy_inverted((char *)to.memory + to.offset, from, bytes);
}

static tft_status download(void *context, void *to, device_address from, size_t bytes) {
    return copy_inverted(to, (char *)from.memory + from.offset, bytes);
}

static tft_status synchronize(void *context) { return TFT_OK; }

const driver __wrap_opencl_driver = {"opencl", 0,      start,    open_device, allocate,
                                     release,  upload, download, synchronize};

enum { MOST_ARRAYS = 128 };

static tft_array made[2][MOST_ARRAYS];
static int count;

static tft_array keep(tft_array *kept, tft_status status) {
    MUST(status);
    return kept[count++];
}

/* Runs a call whose output is OUT, and yields that. */
#define OUT (&kept[count])
#define KEEP(call) keep(kept, call)

static void compute(tft_array *kept, tft_device d) {
    const uint64_t seed = 7;
    const tft_indexer odd_columns[] = {{TFT_INDEX_SLICE, 5, -7, -1}, {TFT_INDEX_SLICE, 1, 6, 2}};
    count = 0;
    tft_array x = KEEP(tft_randn(OUT, DIMS(6, 6), &seed, TFT_F32, d));
    tft_array part = KEEP(tft_index(OUT, x, 2, odd_columns));
    tft_array zeros = KEEP(tft_zeros(OUT, DIMS(6), TFT_F32, d));
    tft_array at = KEEP(tft_arange(OUT, tft_int(2), tft_int(-2), tft_int(-1), TFT_I64, d));
    tft_array signs = KEEP(tft_gt_scalar(OUT, part, tft_int(0)));
    tft_array rows = KEEP(tft_take(OUT, part, at, 0));
    MUST(tft_apply_into(part, TFT_OP_MUL, 2, (tft_operand[]){{part}, {NULL, tft_int(3)}}));
    MUST(tft_scatter(part, 1, odd_columns, &at, rows));
    MUST(tft_scatter_add(part, 1, odd_columns, &at, rows));
    tft_array line = KEEP(tft_sum(OUT, part, 1, (int[]){0}, false));
    tft_array sorted = KEEP(tft_sort(OUT, line, 0, false, true));
    KEEP(tft_searchsorted(OUT, sorted, part, true, NULL));
    KEEP(tft_argsort(OUT, part, 0, true, true));
    MUST(tft_unique_counts(OUT, OUT + 1, signs));
    count += 2;
    MUST(tft_topk(OUT, OUT + 1, part, 2, 0, true));
    count += 2;
    tft_array picks = KEEP(tft_randint(OUT, 0, 6, DIMS(6, 3), &seed, TFT_I32, d));
    MUST(tft_scatter_reduce_along_axis(x, picks, part, 1, TFT_SCATTER_MAX, true));
    tft_array weights = KEEP(tft_abs(OUT, part));
    KEEP(tft_multinomial(OUT, weights, 2, false, &seed));
    KEEP(tft_rfft(OUT, part, -1, NULL, NULL, TFT_FFT_ORTHO));
    KEEP(tft_signal_convolve(OUT, x, part, -1, NULL, TFT_CONVOLVE_FULL, TFT_CONVOLVE_DIRECT));
    tft_array samples, filtered; /* too long to be kept */
    MUST(tft_randn(&samples, DIMS(2100), &seed, TFT_F32, d));
    MUST(tft_signal_convolve(&filtered, samples, line, -1, NULL, TFT_CONVOLVE_SAME,
                             TFT_CONVOLVE_FFT));
    KEEP(tft_sum(OUT, filtered, -1, NULL, false));
    tft_release(samples);
    tft_release(filtered);
    KEEP(tft_rand_gamma(OUT, weights, &seed, TFT_F32));
    KEEP(tft_partition(OUT, part, at, 0));
    KEEP(tft_argpartition(OUT, part, at, 0));
    KEEP(tft_median(OUT, part, 1, (int[]){0}, false));
    KEEP(tft_nanmax(OUT, part, 1, (int[]){0}, false));
    KEEP(tft_histogram(OUT, part, sorted, weights));
    KEEP(tft_correlate_filter(OUT, x, part, NULL, TFT_BORDER_WRAP, 0, TFT_F32));
    KEEP(tft_median_filter(OUT, x, 2, NULL, part, NULL, TFT_BORDER_REFLECT, 0));
    tft_array places = KEEP(tft_unsqueeze(OUT, part, 0));
    KEEP(tft_map_coordinates(OUT, line, places, 1, TFT_BORDER_MIRROR, 0, TFT_F32));
    KEEP(tft_isin(OUT, part, x, false));
    KEEP(tft_nonzero(OUT, signs));
    KEEP(tft_cumulative_sum(OUT, part, 1, true));
    KEEP(tft_layer_norm(OUT, part, DIMS(3), line, NULL, 0.5));
    MUST(tft_group_norm_backward(OUT, OUT + 1, OUT + 2, part, part, 1, line, 0.5));
    count += 3;
    const tft_window window = {3, 2, 1, 1};
    tft_array maxima = KEEP(tft_max_pool(OUT, x, 1, &window, false));
    tft_array winners = KEEP(tft_max_pool_indices(OUT, x, 1, &window, false));
    KEEP(tft_max_pool_backward(OUT, maxima, winners, x, 1));
    /* With dropout the CPU composes it of other commands too, so the bits agree. */
    const tft_attention_options dropping = {0.5, true, false, 0.25, seed};
    MUST(tft_scaled_dot_product_attention(OUT, OUT + 1, part, part, x, NULL, &dropping));
    count += 2;
    const tft_recurrent_call layer = {part, x, .weight_ih = part, x, zeros, zeros};
    MUST(tft_rnn(OUT, OUT + 1, OUT + 2, &layer));
    count += 3;
    KEEP(
        tft_rnn_backward(&(tft_recurrent_gradients){.hidden = OUT}, x, x, kept[count - 1], &layer));
    tft_array wide = KEEP(tft_randn(OUT, DIMS(3, 32), &seed, TFT_F32, d));
    tft_array blocks = KEEP(tft_quantize(OUT, wide, TFT_Q4_0));
    KEEP(tft_dequantize(OUT, blocks, TFT_Q4_0));
    KEEP(tft_quantized_linear(OUT, wide, blocks, TFT_Q4_0));
    KEEP(tft_quantized_matmul(OUT, line, blocks, TFT_Q4_0));
    MUST(tft_lu_factor(OUT, OUT + 1, x));
    count += 2;
    KEEP(tft_lu_solve(OUT, kept[count - 2], kept[count - 1], part));
    KEEP(tft_solve(OUT, x, part));
    KEEP(tft_det(OUT, x));
    MUST(tft_qr(OUT, OUT + 1, part, true));
    count += 2;
    KEEP(tft_addmm(OUT, line, x, part, tft_int(2), tft_int(3)));
    KEEP(tft_addmv(OUT, zeros, x, zeros, tft_complex(0, 1), tft_int(1)));
}

int main(void) {
    __wrap_gpu_backend.run[COMMAND_MEMCPY] = __real_gpu_backend.run[COMMAND_MEMCPY];
    compute(made[0], TFT_CPU);
    compute(made[1], TFT_OPENCL(0));
    for (int i = 0; i < count; i++) {
        char bytes[2][512] = {{0}};
        tft_device where;
        MUST(tft_get_device(&where, made[1][i]));
        for (int side = 0; side < 2; side++) {
            MUST(tft_to_bytes(bytes[side], sizeof bytes[side], made[side][i]));
            tft_release(made[side][i]);
        }
        CHECK(where == TFT_OPENCL(0) && !memcmp(bytes[0], bytes[1], sizeof bytes[0]), "array %d",
              i);
    }
    tft_empty_cache();
    return finish("fallback");
}
