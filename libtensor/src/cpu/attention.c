/* A task is a block of one head's queries, which passes over the keys a tile at a time with an
 * online softmax. Scores exist for one strip of queries only, so they stay in the level 1 cache. */
#include "cpu/attention.h"

#include <string.h>

#include "cpu/attention_tiles.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    QUERY_BLOCK = 192,
    FEW_QUERIES = 4, /* these do not repay packing, so keys and values are read where they lie */
};

/* Offsets into one thread's memory. */
typedef struct {
    int64_t queries, keys, values, scores, results, tops, sums, end;
} scratch_layout;

typedef struct {
    attention_problem p;
    const view *result, *logsumexp;
    int64_t rows, blocks; /* queries in a block; blocks in a head */
    scratch_layout at;
    char *memory;
} forward_job;

static void score_few(const attention_problem *p, char *scores, const char *queries,
                      const matrix *key, score_tile t, char *stage) {
    gemm_dots dots = {.rows = (size_t)t.columns,
                      .columns = (size_t)t.rows,
                      .depth = (size_t)p->depth,
                      .a = matrix_at(key, t.key, 0),
                      .b = queries,
                      .out = scores,
                      .a_row = key->steps.row,
                      .b_row = p->depth,
                      .out_row = 1,
                      .out_column = SCORE_PITCH,
                      .alpha = &p->scale};
    if (key->dtype != p->dtype || key->steps.column != 1) {
        pack_rows(stage, p->depth, p->dtype, key, dots.a, t.columns, p->depth);
        dots.a = stage;
        dots.a_row = p->depth;
    }
    memset(scores, 0, (size_t)(t.rows * SCORE_PITCH * p->bytes));
    p->kernels->gemm.dots(&dots);
}

static panels values_of(const attention_problem *p, char *stage, const matrix *value,
                        score_tile t) {
    const gemm_kernels *g = &p->kernels->gemm;
    if (t.rows <= FEW_QUERIES && value->dtype == p->dtype && value->steps.column == 1 &&
        p->width % g->lanes == 0)
        return (panels){matrix_at(value, t.key, 0), value->steps.row, g->tile_columns};
    return panels_of_rows(p, stage, value, t.key, t.columns, p->width);
}

static softmax_state state_of(const forward_job *job, char *memory, int64_t row, int64_t rows) {
    int64_t skipped = row * job->p.bytes;
    return (softmax_state){memory + job->at.tops + skipped, memory + job->at.sums + skipped,
                           memory + job->at.results + skipped * job->p.width, (size_t)rows,
                           (size_t)job->p.width};
}

static void absorb_tile(const forward_job *job, char *memory, int64_t head, score_tile t) {
    const attention_problem *p = &job->p;
    matrix key = head_of(p, p->key, head), value = head_of(p, p->value, head);
    bool are_few = t.rows <= FEW_QUERIES;
    char *scores = memory + job->at.scores, *stage = memory + job->at.keys;
    panels values = values_of(p, memory + job->at.values, &value, t), keys = {0};
    if (!are_few) keys = panels_of_columns(p, stage, &key, t.key, t.columns, p->depth);
    for (int64_t row = 0; row < t.rows; row += p->kernels->gemm.tile_rows) {
        score_tile s = {t.query + row, min64(p->kernels->gemm.tile_rows, t.rows - row), t.key, 0};
        s.columns = visible_keys(p, s.query + s.rows, t.key, t.columns);
        if (s.columns <= 0) continue;
        const char *queries = memory + job->at.queries + row * p->depth * p->bytes;
        tile_product scoring = {scores, SCORE_PITCH, queries,  {p->depth, 1}, keys,
                                s.rows, s.columns,   p->depth, &p->scale,     false};
        if (are_few)
            score_few(p, scores, queries, &key, s, stage);
        else
            multiply_tile(p, &scoring);
        mask_tile(p, scores, head, s);
        softmax_state state = state_of(job, memory, row, s.rows);
        p->kernels->attention.advance(&state, scores, SCORE_PITCH, (size_t)s.columns);
        tile_product weighing = {state.values, p->width, scores,    {SCORE_PITCH, 1}, values,
                                 s.rows,       p->width, s.columns, &p->one,          true};
        multiply_tile(p, &weighing);
    }
}

static void attend_block(const forward_job *job, char *memory, int64_t head, int64_t first) {
    const attention_problem *p = &job->p;
    int64_t rows = min64(job->rows, p->queries - first);
    matrix query = head_of(p, p->query, head), result = head_of(p, job->result, head);
    pack_rows(memory + job->at.queries, p->depth, p->dtype, &query, matrix_at(&query, first, 0),
              rows, p->depth);
    softmax_state state = state_of(job, memory, 0, rows);
    mover(p->bytes)->fill(state.tops, &p->lowest, state.rows);
    memset(state.sums, 0, (size_t)(rows * p->bytes));
    memset(state.values, 0, (size_t)(rows * p->width * p->bytes));
    int64_t keys = visible_keys(p, first + rows, 0, p->keys);
    for (int64_t key = 0; key < keys; key += KEY_TILE)
        absorb_tile(job, memory, head, (score_tile){first, rows, key, min64(KEY_TILE, keys - key)});
    char *logsumexp = view_data(job->logsumexp) + (head * p->queries + first) * p->bytes;
    p->kernels->attention.finish(&state, logsumexp);
    matrix done = {.data = state.values, .dtype = p->dtype, .steps = {p->width, 1}};
    pack_rows(matrix_at(&result, first, 0), p->width, result.dtype, &done, done.data, rows,
              p->width);
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const forward_job *job = context;
    for (int64_t task = first; task < last; task++) {
        /* Early and late blocks take turns, since causality makes the late ones longer. */
        int64_t turn = task % job->blocks, block = turn % 2 ? turn / 2 : job->blocks - 1 - turn / 2;
        attend_block(job, job->memory + thread * job->at.end, task / job->blocks,
                     block * job->rows);
    }
}

static scratch_layout lay_out(const attention_problem *p, int64_t rows) {
    int64_t keys = min64(p->keys, KEY_TILE);
    scratch_layout at = {0};
    at.keys = at.queries + tile_bytes(p, rows, p->depth);
    at.values = at.keys + tile_bytes(p, p->depth, keys);
    at.scores = at.values + tile_bytes(p, keys, p->width);
    at.results = at.scores + tile_bytes(p, p->kernels->gemm.tile_rows, SCORE_PITCH);
    at.tops = at.results + tile_bytes(p, rows, p->width);
    at.sums = at.tops + tile_bytes(p, 1, rows);
    at.end = at.sums + tile_bytes(p, 1, rows);
    return at;
}

tft_status cpu_attention(const view *const *outputs, const view *const *inputs,
                         const attention_parameters *given) {
    forward_job job = {attention_problem_of(inputs, given), outputs[0], .logsumexp = outputs[1]};
    const attention_problem *p = &job.p;
    job.rows = even_piece(p->queries, QUERY_BLOCK, p->kernels->gemm.tile_rows);
    job.blocks = ceil_div(p->queries, job.rows);
    job.at = lay_out(p, job.rows);
    int threads = (int)min64(attention_threads(p, 2), p->heads * job.blocks);
    TRY(buffer_allocate((void **)&job.memory, (size_t)(threads * job.at.end), NULL));
    pool_run(threads, p->heads * job.blocks, run_tasks, &job);
    buffer_free(job.memory);
    return TFT_OK;
}
