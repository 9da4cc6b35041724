#include "cpu/fft_split.h"

#include "runtime/status.h"

tft_status split_get(split_plan *p, tft_dtype dtype, int64_t length) {
    int64_t elements, first = fft_split(&elements, fft_kernels_of(dtype)->lanes, length);
    *p = (split_plan){.dtype = dtype};
    TRY(table_get((const void **)&p->first, build_panel_plan, dtype, first));
    TRY(table_get((const void **)&p->second, build_panel_plan, dtype, length / first));
    return table_get(&p->twiddles, build_split_twiddles, dtype, length);
}

void split_release(split_plan *p) {
    table_release(p->first);
    table_release(p->second);
    table_release(p->twiddles);
}

void transform_split(char *out, const char *in, const split_plan *p, bool is_inverse, double scale,
                     crew c, int64_t next) {
    int64_t first = p->first->length, second = p->second->length;
    sweep_side columns = {in, first, 2 * second, .is_columns = true};
    sweep_side rows = {out, first, 2 * first};
    run_sweep(&(sweep){p->dtype, p->first, columns, rows, 1, second, is_inverse, 1, p->twiddles,
                       .upcoming = next ? in + next : NULL},
              c);
    columns = (sweep_side){out, second, 2 * first, .is_columns = true};
    run_sweep(&(sweep){p->dtype, p->second, columns, columns, 1, first, is_inverse, scale,
                       .upcoming = next ? out + next : NULL},
              c);
}
