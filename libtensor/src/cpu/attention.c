/* A task is a block of queries, which passes over the keys a tile at a time with an online softmax.
 * Scores exist for one strip of queries only, so they stay in the level 1 cache.
 *
 * When each head has few queries, a block takes those of all the heads that share its keys and
 * values. When blocks are few, the keys are cut into spans whose results are merged. Both depend on
 * the shapes and the mask alone, so the number of threads changes no value. */
#include "cpu/attention.h"

#include <string.h>

#include "cpu/attention_tiles.h"
#include "runtime/allocator.h"
#include "runtime/pool.h"
#include "runtime/status.h"

enum {
    QUERY_BLOCK = 192,
    FEW_QUERIES = 8, /* these do not repay packing, so keys and values are read as rows */
    ENOUGH_TASKS = 16,
    SHORTEST_SPAN = 96, /* for few queries; others have whole tiles */
    KEY_RUN = 4,        /* scored between two rounds of prefetches */
    KEYS_AHEAD = 8,
};

/* Offsets into one thread's memory. */
typedef struct {
    int64_t queries, keys, values, scores, state, end;
} scratch_layout;

typedef struct {
    attention_problem p;
    const view *result, *logsumexp;
    int64_t members;      /* the heads in a block. If several, it has all their queries */
    int64_t rows, blocks; /* the rows of a block, and the blocks of a head */
    int64_t span, spans;  /* the keys of a task, and the tasks of a block */
    int64_t column_bytes, state_bytes; /* of a value for each row, and of a block's softmax_state */
    scratch_layout at;
    char *memory, *states; /* with several spans, every task's state is kept */
} forward_job;

/* Its rows are `count` queries from `query` on, of each head from `head` on. */
typedef struct {
    int64_t head, query, count, rows;
    panels next[4]; /* the next head's queries, keys, values and results, if they are wanted */
} query_block;

static query_block block_at(const forward_job *job, int64_t index) {
    /* Early and late blocks take turns, since causality makes the late ones longer. */
    int64_t turn = index % job->blocks, block = turn % 2 ? turn / 2 : job->blocks - 1 - turn / 2;
    int64_t query = block * job->rows, count = min64(job->rows, job->p.queries - query);
    return (query_block){index / job->blocks * job->members, query, count, count * job->members};
}

/* The tile's rows of m in the working dtype: where they lie, or else in the stage. */
static panels as_rows(const attention_problem *p, char *stage, const matrix *m, score_tile t,
                      int64_t length) {
    const char *first = matrix_at(m, t.key, 0);
    int panel = p->kernels->gemm.tile_columns;
    if (m->dtype == p->dtype && m->steps.column == 1) return (panels){first, m->steps.row, panel};
    if (m->steps.row == length && m->steps.column == 1)
        pack_rows(stage, 0, p->dtype, m, first, 1, t.columns * length);
    else
        pack_rows(stage, length, p->dtype, m, first, t.columns, length);
    return (panels){stage, length, panel};
}

static softmax_state state_of(const forward_job *job, char *state, int64_t row, int64_t rows) {
    char *tops = state + row * job->p.bytes;
    char *values = state + 2 * job->column_bytes + row * job->p.width * job->p.bytes;
    return (softmax_state){tops, tops + job->column_bytes, values, (size_t)rows,
                           (size_t)job->p.width};
}

/* What any of the block's rows from `first` up to `end` sees. */
static sight sight_of_rows(const attention_problem *p, const query_block *b, int64_t first,
                           int64_t end) {
    sight seen = {0};
    for (int64_t row = first, some; row < end; row += some) {
        some = min64(b->count - row % b->count, end - row);
        head_sights sights = sights_of_head(&p->sights, b->head + row / b->count);
        seen = sight_of_either(seen, sight_of_queries(sights, b->query + row % b->count, some));
    }
    return seen;
}

/* The strip counts its queries as rows of the block. */
static void mask_strip(const attention_problem *p, char *scores, const query_block *b,
                       score_tile s) {
    if (!p->mask && !p->sights.is_causal) return;
    for (int64_t row = s.query, some; row < s.query + s.rows; row += some) {
        some = min64(b->count - row % b->count, s.query + s.rows - row);
        mask_tile(p, scores + (row - s.query) * SCORE_PITCH * p->bytes, b->head + row / b->count,
                  (score_tile){b->query + row % b->count, some, s.key, s.columns});
    }
}

/* Inline, or the compiler drops calls of a function that has no effect but prefetches. */
ALWAYS_INLINE void prefetch_rows(const attention_problem *p, panels m, int64_t first, int64_t end,
                                 int64_t length) {
    for (int64_t row = first; row < end; row++)
        for (int64_t at = 0; at < length * p->bytes; at += CACHE_LINE)
            __builtin_prefetch(m.data + row * m.step * p->bytes + at, 0, 2);
}

/* A cache of keys and values usually comes from memory, so both are fetched during the scoring. */
static void score_few(const attention_problem *p, const tile_product *t, panels values) {
    prefetch_rows(p, t->b, 0, min64(KEYS_AHEAD, t->columns), p->depth);
    for (int64_t key = 0; key < t->columns; key += KEY_RUN) {
        int64_t end = min64(key + KEY_RUN, t->columns);
        prefetch_rows(p, t->b, key + KEYS_AHEAD, min64(end + KEYS_AHEAD, t->columns), p->depth);
        prefetch_rows(p, values, key, end, p->width);
        p->kernels->attention.score(t->c + key * p->bytes, SCORE_PITCH, t->a, (size_t)t->rows,
                                    t->b.data + key * t->b.step * p->bytes, t->b.step,
                                    (size_t)(end - key), (size_t)p->depth, t->alpha);
    }
}

/* A short head is over before the processor's own prefetching has found its rows. So each strip
 * asks for its share of the next head's. */
ALWAYS_INLINE void prefetch_next_head(const attention_problem *p, const query_block *b,
                                      score_tile s) {
    int64_t first = s.query * p->keys / b->rows, end = (s.query + s.rows) * p->keys / b->rows;
    prefetch_rows(p, b->next[0], s.query, s.query + s.rows, p->depth);
    prefetch_rows(p, b->next[1], first, end, p->depth);
    prefetch_rows(p, b->next[2], first, end, p->width);
    prefetch_rows(p, b->next[3], s.query, s.query + s.rows, p->width);
}

static void absorb_tile(const forward_job *job, char *memory, char *totals, const query_block *b,
                        score_tile t) {
    const attention_problem *p = &job->p;
    const gemm_kernels *g = &p->kernels->gemm;
    matrix key = head_of(p, p->key, b->head), value = head_of(p, p->value, b->head);
    bool are_few = b->rows <= FEW_QUERIES;
    char *scores = memory + job->at.scores;
    char *key_stage = memory + job->at.keys, *value_stage = memory + job->at.values;
    panels keys = are_few ? as_rows(p, key_stage, &key, t, p->depth)
                          : panels_of_columns(p, key_stage, &key, t.key, t.columns, p->depth);
    panels values = are_few && p->width % g->lanes == 0
                        ? as_rows(p, value_stage, &value, t, p->width)
                        : panels_of_rows(p, value_stage, &value, t.key, t.columns, p->width);
    int64_t strip = are_few ? FEW_QUERIES : g->tile_rows;
    for (int64_t row = 0; row < b->rows; row += strip) {
        score_tile s = {row, min64(strip, b->rows - row), t.key, 0};
        sight seen = {t.key, t.key + t.columns};
        if (s.rows < b->rows) seen = sight_within(seen, sight_of_rows(p, b, row, row + s.rows));
        if (seen.first >= seen.end) continue;
        s.columns = seen.end - t.key;
        if (b->next[0].data) prefetch_next_head(p, b, s);
        const char *queries = memory + job->at.queries + row * p->depth * p->bytes;
        tile_product scoring = {scores, SCORE_PITCH, queries,  {p->depth, 1}, keys,
                                s.rows, s.columns,   p->depth, &p->scale,     false};
        if (are_few)
            score_few(p, &scoring, values);
        else
            multiply_tile(p, &scoring);
        mask_strip(p, scores, b, s);
        softmax_state state = state_of(job, totals, row, s.rows);
        p->kernels->attention.advance(&state, scores, SCORE_PITCH, (size_t)s.columns);
        tile_product weighing = {state.values, p->width, scores,    {SCORE_PITCH, 1}, values,
                                 s.rows,       p->width, s.columns, &p->one,          true};
        multiply_tile(p, &weighing);
    }
}

static void attend(const forward_job *job, char *memory, char *totals, const query_block *b,
                   int64_t first_key) {
    const attention_problem *p = &job->p;
    for (int64_t i = 0; i < job->members; i++) {
        matrix query = head_of(p, p->query, b->head + i);
        pack_rows(memory + job->at.queries + i * b->count * p->depth * p->bytes, p->depth, p->dtype,
                  &query, matrix_at(&query, b->query, 0), b->count, p->depth);
    }
    softmax_state state = state_of(job, totals, 0, b->rows);
    mover(p->bytes)->fill(state.tops, &p->lowest, state.rows);
    memset(state.sums, 0, (size_t)(b->rows * p->bytes));
    memset(state.values, 0, (size_t)(b->rows * p->width * p->bytes));
    sight seen =
        sight_within((sight){first_key, first_key + job->span}, sight_of_rows(p, b, 0, b->rows));
    for (int64_t key = seen.first; key < seen.end; key += KEY_TILE)
        absorb_tile(job, memory, totals, b,
                    (score_tile){.key = key, .columns = min64(KEY_TILE, seen.end - key)});
}

static void finish_block(const forward_job *job, char *totals, const query_block *b) {
    const attention_problem *p = &job->p;
    for (int64_t i = 0, head = b->head; i < job->members; i++, head++) {
        softmax_state state = state_of(job, totals, i * b->count, b->count);
        p->kernels->attention.finish(&state, view_data(job->logsumexp) +
                                                 (head * p->queries + b->query) * p->bytes);
        matrix result = head_of(p, job->result, head);
        matrix done = {.data = state.values, .dtype = p->dtype, .steps = {p->width, 1}};
        pack_rows(matrix_at(&result, b->query, 0), result.steps.row, result.dtype, &done, done.data,
                  b->count, p->width);
    }
}

static void look_ahead(const forward_job *job, query_block *b) {
    const attention_problem *p = &job->p;
    const view *operands[] = {p->query, p->key, p->value, job->result};
    if (job->rows != p->queries || job->rows <= FEW_QUERIES || p->keys > KEY_TILE ||
        b->head + 1 == p->heads || p->query->dtype != p->dtype)
        return;
    for (int i = 0; i < COUNT_OF(operands); i++) {
        matrix m = head_of(p, operands[i], b->head + 1);
        b->next[i] = (panels){m.data, m.steps.row};
    }
}

static void run_tasks(void *context, int thread, int64_t first, int64_t last) {
    const forward_job *job = context;
    char *memory = job->memory + thread * job->at.end;
    for (int64_t task = first; task < last; task++) {
        query_block b = block_at(job, task / job->spans);
        look_ahead(job, &b);
        bool is_whole = job->spans == 1;
        char *totals = is_whole ? memory + job->at.state : job->states + task * job->state_bytes;
        attend(job, memory, totals, &b, job->p.sights.all.first + task % job->spans * job->span);
        if (is_whole) finish_block(job, totals, &b);
    }
}

static void merge_spans(const forward_job *job, int64_t block) {
    query_block b = block_at(job, block);
    char *totals = job->states + block * job->spans * job->state_bytes;
    softmax_state whole = state_of(job, totals, 0, b.rows);
    for (int64_t i = 1; i < job->spans; i++) {
        softmax_state part = state_of(job, totals + i * job->state_bytes, 0, b.rows);
        job->p.kernels->attention.merge(&whole, &part);
    }
    finish_block(job, totals, &b);
}

/* Whether each run of that many heads of the query reads one matrix of the operand. */
static bool is_shared(const attention_problem *p, const view *v, int64_t members) {
    int axis = v->shape.ndims - 3;
    int64_t owners = v->strides[axis] == 0 ? 1 : v->shape.dims[axis];
    return p->query->shape.dims[axis] / owners % members == 0;
}

static int64_t count_members(const attention_problem *p) {
    int axis = p->query->shape.ndims - 3;
    int64_t members = axis < 0 ? 1 : min64(p->query->shape.dims[axis], QUERY_BLOCK / p->queries);
    while (members > 1 && !(is_shared(p, p->key, members) && is_shared(p, p->value, members)))
        members--;
    return max64(members, 1);
}

/* Returns the number of blocks in all. */
static int64_t divide_work(forward_job *job) {
    const attention_problem *p = &job->p;
    job->members = count_members(p);
    job->rows = job->members > 1 ? job->members * p->queries
                                 : even_piece(p->queries, QUERY_BLOCK, p->kernels->gemm.tile_rows);
    job->blocks = ceil_div(p->queries, job->rows);
    int64_t blocks = p->heads / job->members * job->blocks;
    int64_t keys = max64(p->sights.all.end - p->sights.all.first, 1);
    int64_t span = ceil_div(keys, ceil_div(ENOUGH_TASKS, blocks));
    job->span = job->rows <= FEW_QUERIES ? even_piece(keys, max64(span, SHORTEST_SPAN), 16)
                                         : round_up(span, KEY_TILE);
    job->spans = ceil_div(keys, job->span);
    return blocks;
}

static void lay_out(forward_job *job) {
    const attention_problem *p = &job->p;
    int64_t keys = min64(p->keys, KEY_TILE), strip = max64(p->kernels->gemm.tile_rows, FEW_QUERIES);
    scratch_layout *at = &job->at;
    job->column_bytes = tile_bytes(p, 1, job->rows);
    job->state_bytes = 2 * job->column_bytes + tile_bytes(p, job->rows, p->width);
    at->keys = at->queries + tile_bytes(p, job->rows, p->depth);
    at->values = at->keys + tile_bytes(p, p->depth, keys);
    at->scores = at->values + tile_bytes(p, keys, p->width);
    at->state = at->scores + tile_bytes(p, strip, SCORE_PITCH);
    at->end = at->state + job->state_bytes;
}

static tft_status run_job(forward_job *job) {
    int64_t blocks = divide_work(job), tasks = blocks * job->spans;
    lay_out(job);
    int threads = (int)min64(attention_threads(&job->p, 2), tasks);
    int64_t kept_bytes = job->spans > 1 ? tasks * job->state_bytes : 0;
    TRY(buffer_allocate((void **)&job->memory, (size_t)(threads * job->at.end + kept_bytes), NULL));
    job->states = job->memory + threads * job->at.end;
    pool_run_forwards(threads, tasks, run_tasks, job);
    for (int64_t block = 0; job->spans > 1 && block < blocks; block++) merge_spans(job, block);
    buffer_free(job->memory);
    return TFT_OK;
}

tft_status cpu_attention(const view *const *outputs, const view *const *inputs,
                         const attention_parameters *given) {
    forward_job job = {.result = outputs[0], .logsumexp = outputs[1]};
    TRY(attention_problem_make(&job.p, inputs, given));
    tft_status status = run_job(&job);
    sight_table_free(&job.p.sights);
    return status;
}
