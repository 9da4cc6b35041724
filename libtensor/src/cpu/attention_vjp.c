/* The gradients of attention. Each tile's probabilities are made again from the log-sum-exp.
 *
 * A task is a whole head. If heads are too few to share out, it is either a tile of queries or a
 * tile of keys instead, which repeats two products of the five. Either way each gradient adds the
 * same tiles in the same order, so the number of threads changes no value. */
#include <math.h>
#include <string.h>

#include "cpu/attention.h"
#include "cpu/attention_tiles.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    QUERY_TILE = 96,
    /* A larger log-sum-exp has rounded away too much of its sum, as it does for a row whose every
     * key is masked by -1e30. Each row's largest score and sum are then found again, apart. */
    LARGEST_TRUSTED = 1024,
};

/* Offsets into one thread's memory. */
typedef struct {
    int64_t key_columns, value_columns, key_rows, rows, panels, scores, slopes, end;
} scratch_layout;

typedef struct {
    attention_problem p;
    const view *by_query, *by_key, *by_value, *gradient, *logsumexp, *inner_products;
    int64_t query_tiles, key_tiles;
    scratch_layout at;
    char *memory;
    char *tops, *sums; /* of every row, or NULL if the log-sum-exp will do */
} backward_job;

/* Part of one head's scores, and the gradients that it is to give. */
typedef struct {
    int64_t head;
    score_tile region;
    bool gives_queries, gives_keys;
    char *memory;
    panels key_columns, value_columns, key_rows; /* of the present tile of keys */
} task;

static char *row_of(const attention_problem *p, const view *v, int64_t head, int64_t row) {
    matrix m = head_of(p, v, head);
    return matrix_at(&m, row, 0);
}

/* out = alpha * (the tile's rows of `left`) @ right */
static void fill_tile(const backward_job *job, const task *k, score_tile t, char *out,
                      const view *left, int64_t depth, panels right, const cell *alpha) {
    const attention_problem *p = &job->p;
    matrix m = head_of(p, left, k->head);
    char *rows = k->memory + job->at.rows;
    pack_rows(rows, depth, p->dtype, &m, matrix_at(&m, t.query, 0), t.rows, depth);
    tile_product product = {out,    SCORE_PITCH, rows,  {depth, 1}, right,
                            t.rows, t.columns,   depth, alpha,      false};
    multiply_tile(p, &product);
}

/* The tile's keys of `target` += alpha * tile.T @ (the tile's rows of `right`) */
static void add_to_keys(const backward_job *job, const task *k, score_tile t, const view *target,
                        const char *tile, const view *right, int64_t width, const cell *alpha) {
    const attention_problem *p = &job->p;
    matrix m = head_of(p, right, k->head);
    panels b = panels_of_rows(p, k->memory + job->at.panels, &m, t.query, t.rows, width);
    char *c = row_of(p, target, k->head, t.key);
    multiply_tile(p,
                  &(tile_product){
                      c, width, tile, {1, SCORE_PITCH}, b, t.columns, width, t.rows, alpha, true});
}

/* With no values to weigh. */
static softmax_state state_of(const backward_job *job, int64_t head, score_tile t) {
    int64_t skipped = (head * job->p.queries + t.query) * job->p.bytes;
    return (softmax_state){job->tops + skipped, job->sums + skipped, job->memory, (size_t)t.rows,
                           0};
}

static void divide_by_sums(const backward_job *job, char *tile, int64_t head, score_tile t) {
    for (int64_t i = 0; i < t.rows; i++) {
        cell unused;
        softmax_state row = state_of(job, head, (score_tile){t.query + i, 1});
        row.values = tile + i * SCORE_PITCH * job->p.bytes;
        row.width = (size_t)t.columns;
        job->p.kernels->attention.finish(&row, &unused);
    }
}

static void run_tile(const backward_job *job, const task *k, score_tile t) {
    const attention_problem *p = &job->p;
    char *scores = k->memory + job->at.scores, *slopes = k->memory + job->at.slopes;
    fill_tile(job, k, t, scores, p->query, p->depth, k->key_columns, &p->scale);
    mask_tile(p, scores, k->head, t);
    fill_tile(job, k, t, slopes, job->gradient, p->width, k->value_columns, &p->one);
    const char *shifts =
        job->tops ? state_of(job, k->head, t).tops : row_of(p, job->logsumexp, k->head, t.query);
    p->kernels->attention.differentiate(scores, slopes, SCORE_PITCH, (size_t)t.rows,
                                        (size_t)t.columns, shifts,
                                        row_of(p, job->inner_products, k->head, t.query));
    if (job->sums) {
        divide_by_sums(job, scores, k->head, t);
        divide_by_sums(job, slopes, k->head, t);
    }
    if (k->gives_queries) {
        char *c = row_of(p, job->by_query, k->head, t.query);
        tile_product product = {c,      p->depth, slopes,    {SCORE_PITCH, 1}, k->key_rows,
                                t.rows, p->depth, t.columns, &p->scale,        true};
        multiply_tile(p, &product);
    }
    if (k->gives_keys) {
        add_to_keys(job, k, t, job->by_key, slopes, p->query, p->depth, &p->scale);
        add_to_keys(job, k, t, job->by_value, scores, job->gradient, p->width, &p->one);
    }
}

static void clear_gradients(const backward_job *job, const task *k) {
    const attention_problem *p = &job->p;
    score_tile r = k->region;
    size_t key_bytes = (size_t)(p->depth * p->bytes), value_bytes = (size_t)(p->width * p->bytes);
    if (k->gives_queries)
        memset(row_of(p, job->by_query, k->head, r.query), 0, (size_t)r.rows * key_bytes);
    if (!k->gives_keys) return;
    memset(row_of(p, job->by_key, k->head, r.key), 0, (size_t)r.columns * key_bytes);
    memset(row_of(p, job->by_value, k->head, r.key), 0, (size_t)r.columns * value_bytes);
}

static void run_task(const backward_job *job, task *k) {
    const attention_problem *p = &job->p;
    matrix keys = head_of(p, p->key, k->head), values = head_of(p, p->value, k->head);
    int64_t query_end = k->region.query + k->region.rows;
    head_sights sights = sights_of_head(&p->sights, k->head);
    int64_t key_end = min64(k->region.key + k->region.columns,
                            sight_of_queries(sights, k->region.query, k->region.rows).end);
    clear_gradients(job, k);
    for (int64_t start = k->region.key; start < key_end; start += KEY_TILE) {
        sight tile = sight_within((sight){start, min64(start + KEY_TILE, key_end)}, p->sights.all);
        int64_t key = tile.first, count = tile.end - key;
        if (count <= 0) continue;
        k->key_columns =
            panels_of_columns(p, k->memory + job->at.key_columns, &keys, key, count, p->depth);
        k->value_columns =
            panels_of_columns(p, k->memory + job->at.value_columns, &values, key, count, p->width);
        if (k->gives_queries)
            k->key_rows =
                panels_of_rows(p, k->memory + job->at.key_rows, &keys, key, count, p->depth);
        for (int64_t query = k->region.query; query < query_end; query += QUERY_TILE) {
            int64_t rows = min64(QUERY_TILE, query_end - query);
            sight seen = sight_within(tile, sight_of_queries(sights, query, rows));
            if (seen.first < seen.end)
                run_tile(job, k, (score_tile){query, rows, key, seen.end - key});
        }
    }
}

static task whole_head(const backward_job *job, int thread, int64_t head) {
    return (task){head,
                  {0, job->p.queries, 0, job->p.keys},
                  true,
                  true,
                  .memory = job->memory + thread * job->at.end};
}

static void run_heads(void *context, int thread, int64_t first, int64_t last) {
    for (int64_t head = first; head < last; head++) {
        task k = whole_head(context, thread, head);
        run_task(context, &k);
    }
}

static void run_parts(void *context, int thread, int64_t first, int64_t last) {
    const backward_job *job = context;
    int64_t parts = job->key_tiles + job->query_tiles;
    for (int64_t index = first; index < last; index++) {
        task k = whole_head(job, thread, index / parts);
        int64_t part = index % parts;
        k.gives_keys = part < job->key_tiles;
        k.gives_queries = !k.gives_keys;
        if (k.gives_keys) {
            k.region.key = part * KEY_TILE;
            k.region.columns = min64(KEY_TILE, job->p.keys - k.region.key);
        } else {
            k.region.query = (part - job->key_tiles) * QUERY_TILE;
            k.region.rows = min64(QUERY_TILE, job->p.queries - k.region.query);
        }
        run_task(job, &k);
    }
}

static bool is_logsumexp_coarse(const backward_job *job) {
    const void *logs = view_data(job->logsumexp);
    for (int64_t i = 0; i < job->p.heads * job->p.queries; i++) {
        double value =
            job->p.dtype == TFT_F32 ? (double)((const float *)logs)[i] : ((const double *)logs)[i];
        if (isfinite(value) && fabs(value) > LARGEST_TRUSTED) return true;
    }
    return false;
}

static void find_tops_and_sums(void *context, int thread, int64_t first, int64_t last) {
    const backward_job *job = context;
    const attention_problem *p = &job->p;
    for (int64_t index = first; index < last; index++) {
        task k = whole_head(job, thread, index / job->query_tiles);
        score_tile t = {.query = index % job->query_tiles * QUERY_TILE};
        t.rows = min64(QUERY_TILE, p->queries - t.query);
        softmax_state state = state_of(job, k.head, t);
        mover(p->bytes)->fill(state.tops, &p->lowest, state.rows);
        memset(state.sums, 0, (size_t)(t.rows * p->bytes));
        matrix keys = head_of(p, p->key, k.head);
        char *scores = k.memory + job->at.scores, *stage = k.memory + job->at.key_columns;
        sight seen = sight_of_queries(sights_of_head(&p->sights, k.head), t.query, t.rows);
        for (t.key = seen.first; t.key < seen.end; t.key += KEY_TILE) {
            t.columns = min64(KEY_TILE, seen.end - t.key);
            panels columns = panels_of_columns(p, stage, &keys, t.key, t.columns, p->depth);
            fill_tile(job, &k, t, scores, p->query, p->depth, columns, &p->scale);
            mask_tile(p, scores, k.head, t);
            p->kernels->attention.advance(&state, scores, SCORE_PITCH, (size_t)t.columns);
        }
    }
}

static scratch_layout lay_out(const attention_problem *p) {
    int64_t keys = min64(p->keys, KEY_TILE), rows = min64(p->queries, QUERY_TILE);
    int64_t of_rows = tile_bytes(p, rows, max64(p->depth, p->width));
    scratch_layout at = {0};
    at.value_columns = at.key_columns + tile_bytes(p, p->depth, keys);
    at.key_rows = at.value_columns + tile_bytes(p, p->width, keys);
    at.rows = at.key_rows + tile_bytes(p, keys, p->depth);
    at.panels = at.rows + of_rows;
    at.scores = at.panels + of_rows;
    at.slopes = at.scores + tile_bytes(p, rows, SCORE_PITCH);
    at.end = at.slopes + tile_bytes(p, rows, SCORE_PITCH);
    return at;
}

static tft_status run_job(backward_job *job) {
    const attention_problem *p = &job->p;
    job->query_tiles = ceil_div(p->queries, QUERY_TILE);
    job->key_tiles = ceil_div(p->keys, KEY_TILE);
    job->at = lay_out(p);
    int threads = attention_threads(p, 5);
    bool by_parts = 7 * p->heads < 5 * round_up(p->heads, threads);
    int64_t tasks = p->heads * (by_parts ? job->query_tiles + job->key_tiles : 1);
    threads = (int)min64(threads, tasks);
    int64_t column_bytes = is_logsumexp_coarse(job) ? p->heads * p->queries * p->bytes : 0;
    TRY(buffer_allocate((void **)&job->memory, (size_t)(threads * job->at.end + 2 * column_bytes),
                        NULL));
    if (column_bytes > 0) {
        job->tops = job->memory + threads * job->at.end;
        job->sums = job->tops + column_bytes;
        pool_run(threads, p->heads * job->query_tiles, find_tops_and_sums, job);
    }
    pool_run(threads, tasks, by_parts ? run_parts : run_heads, job);
    buffer_free(job->memory);
    return TFT_OK;
}

tft_status cpu_attention_vjp(const view *const *outputs, const view *const *inputs,
                             const attention_parameters *given) {
    backward_job job = {.by_query = outputs[0],
                        .by_key = outputs[1],
                        .by_value = outputs[2],
                        .gradient = inputs[4],
                        .logsumexp = inputs[5],
                        .inner_products = inputs[6]};
    TRY(attention_problem_make(&job.p, inputs, given));
    tft_status status = run_job(&job);
    sight_table_free(&job.p.sights);
    return status;
}
