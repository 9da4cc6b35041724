#include "cpu/fft_sweep.h"

#include <string.h>

#include "core/dtype.h"
#include "runtime/pool.h"

typedef struct {
    const sweep *sweep;
    crew crew;
    int64_t panels_to_a_block;
    bool is_far; /* rows that come from beyond the nearer caches */
} sweep_job;

static fft_lines lines_of(const sweep *s, const sweep_side *side, int64_t block, int64_t line,
                          int lanes) {
    int64_t start = block * side->block_step + line * (side->is_columns ? 2 : side->pitch);
    return (fft_lines){(char *)side->data + start * dtype_width(s->dtype),
                       side->pitch,
                       side->length,
                       (int)min64(lanes, s->lines - line),
                       side->is_real,
                       s->is_inverse};
}

static void run_panels(void *context, int thread, int64_t first, int64_t last) {
    const sweep_job *job = context;
    const sweep *s = job->sweep;
    const fft_kernels *k = fft_kernels_of(s->dtype);
    const int32_t *places = s->plan->places;
    int64_t length = s->chirp ? s->chirp->length : s->plan->length;
    int64_t line_bytes = length * 2 * dtype_width(s->dtype);
    size_t vector_bytes = (size_t)(k->lanes * dtype_width(s->dtype));
    void *panel = job->crew.panels + thread * job->crew.panel_bytes;
    int64_t block = first / job->panels_to_a_block, index = first % job->panels_to_a_block;
    for (; first < last; first++) {
        fft_lines in = lines_of(s, &s->in, block, index * k->lanes, k->lanes);
        fft_lines out = lines_of(s, &s->out, block, index * k->lanes, k->lanes);
        /* The next panel's rows serve, if this thread is about to do them. */
        in.has_slack = out.has_slack = first + 1 < last && (index + 2) * k->lanes <= s->lines;
        (s->in.is_columns ? k->load_columns : k->load_rows)(panel, &in, places);
        if (s->untangling && s->is_inverse) k->untangle_panel(panel, s->untangling, places);
        if (out.is_real) k->mirror_panel(panel, length, places);
        const char *ahead[2] = {NULL, NULL};
        if (s->upcoming) ahead[1] = s->upcoming + index * k->lanes * line_bytes;
        if (job->is_far) {
            ahead[0] = (const char *)in.data + k->lanes * in.pitch * dtype_width(s->dtype);
            ahead[1] = out.data;
        }
        if (s->chirp)
            k->transform_by_chirp(panel, s->plan, s->chirp, ahead);
        else
            k->transform(panel, s->plan, ahead);
        if (s->chirp && in.is_real) /* the sum of real values is real, whatever the chirp rounds */
            memset((char *)panel + vector_bytes, 0, vector_bytes);
        if (s->untangling && !s->is_inverse) k->untangle_panel(panel, s->untangling, places);
        if (s->twiddles)
            k->twiddle(panel, s->twiddles + (k->lanes + index) * line_bytes, s->twiddles, length);
        (s->out.is_columns ? k->store_columns : k->store_rows)(&out, panel, s->scale);
        for (int lane = 0; s->whole_length && lane < out.lanes; lane++)
            k->mirror_row((char *)out.data + lane * out.pitch * dtype_width(s->dtype),
                          s->whole_length, 1, (s->whole_length + 1) / 2);
        if (++index == job->panels_to_a_block) index = 0, block++;
    }
}

void run_sweep(const sweep *s, crew c) {
    sweep_job job = {s, c, ceil_div(s->lines, fft_kernels_of(s->dtype)->lanes)};
    job.is_far = !s->in.is_columns && s->lines * s->in.pitch * dtype_width(s->dtype) > NEAR_BYTES;
    pool_run(c.threads, s->blocks * job.panels_to_a_block, run_panels, &job);
}
