/* A command is all that a device is told of a piece of work: a kind, the views that it reads and
 * writes, and plain parameters. Whoever builds one has validated it and acquired its views, and
 * what it writes overlaps nothing that it reads, except where its kind says so. */
#pragma once

#include "command/parameters.h"
#include "program/program.h"

/* What a kind does to its outputs. */
typedef enum {
    OVERWRITES,
    UPDATES,   /* it keeps or reads some of their elements */
    ALLOCATES, /* their shapes depend on the data; see command_result() */
} output_mode;

/* Every backend must account for every row. parameters.h describes the operands of each. */
/* clang-format off */
/*    enum            name            outputs     bytes of parameters */
#define COMMAND_KINDS(X) \
    X(MAP,            map,            OVERWRITES, 0)                              \
    X(TINY_MAP,       tiny_map,       OVERWRITES, sizeof(tiny_map_parameters))    \
    X(ZERO,           zero,           OVERWRITES, 0)                              \
    X(RANGE,          range,          OVERWRITES, sizeof(range_parameters))       \
    X(RANDOM,         random,         OVERWRITES, sizeof(random_parameters))      \
    X(RANDINT,        randint,        OVERWRITES, sizeof(randint_parameters))     \
    X(MULTINOMIAL,    multinomial,    OVERWRITES, sizeof(multinomial_parameters)) \
    X(VARIATES,       variates,       OVERWRITES, sizeof(variate_parameters))     \
    X(MEMCPY,         memcpy,         OVERWRITES, 0)                              \
    X(REDUCE,         reduce,         OVERWRITES, sizeof(reduce_parameters))      \
    X(COUNT_TRUE,     count_true,     OVERWRITES, 0)                              \
    X(NAN_EXTREME,    nan_extreme,    OVERWRITES, sizeof(bool))                   \
    X(HISTOGRAM,      histogram,      OVERWRITES, 0)                              \
    X(SCAN,           scan,           OVERWRITES, sizeof(scan_parameters))        \
    X(ROWS,           rows,           OVERWRITES, sizeof(rows_parameters))        \
    X(NORM,           norm,           OVERWRITES, sizeof(channel_parameters))     \
    X(NORM_VJP,       norm_vjp,       OVERWRITES, sizeof(channel_parameters))     \
    X(RESAMPLE,       resample,       OVERWRITES, sizeof(resample_parameters))    \
    X(UNPOOL,         unpool,         OVERWRITES, sizeof(unpool_parameters))      \
    X(LINEAR_FILTER,  linear_filter,  OVERWRITES, sizeof(weighing_parameters))    \
    X(RANK_FILTER,    rank_filter,    OVERWRITES, sizeof(ranking_parameters))     \
    X(WARP,           warp,           OVERWRITES, sizeof(warp_parameters))        \
    X(ATTENTION,      attention,      OVERWRITES, sizeof(attention_parameters))   \
    X(ATTENTION_VJP,  attention_vjp,  OVERWRITES, sizeof(attention_parameters))   \
    X(RECURRENCE,     recurrence,     UPDATES,    sizeof(recurrence_parameters))  \
    X(RECURRENCE_VJP, recurrence_vjp, UPDATES,    sizeof(recurrence_parameters))  \
    X(MATMUL,         matmul,         OVERWRITES, sizeof(matmul_parameters))      \
    X(CONV,           conv,           OVERWRITES, sizeof(conv_parameters))        \
    X(CONV_WEIGHT,    conv_weight,    OVERWRITES, sizeof(conv_parameters))        \
    X(FFT,            fft,            OVERWRITES, sizeof(fft_parameters))         \
    X(SLIDING_DOTS,   sliding_dots,   OVERWRITES, sizeof(int))                    \
    X(OVERLAP_SAVE,   overlap_save,   OVERWRITES, sizeof(overlap_save_parameters)) \
    X(LU,             lu,             OVERWRITES, sizeof(linalg_parameters))      \
    X(ROW_ORDER,      row_order,      OVERWRITES, 0)                              \
    X(SOLVE,          solve,          OVERWRITES, sizeof(linalg_parameters))      \
    X(SUBSTITUTE,     substitute,     OVERWRITES, sizeof(linalg_parameters))      \
    X(DET,            det,            OVERWRITES, sizeof(linalg_parameters))      \
    X(CHOLESKY,       cholesky,       OVERWRITES, sizeof(linalg_parameters))      \
    X(QR,             qr,             OVERWRITES, sizeof(linalg_parameters))      \
    X(LSTSQ,          lstsq,          OVERWRITES, sizeof(linalg_parameters))      \
    X(SVD,            svd,            OVERWRITES, sizeof(linalg_parameters))      \
    X(EIGH,           eigh,           OVERWRITES, sizeof(linalg_parameters))      \
    X(EIG,            eig,            OVERWRITES, sizeof(linalg_parameters))      \
    X(QUANTIZE,       quantize,       OVERWRITES, sizeof(tft_block_format))       \
    X(DEQUANTIZE,     dequantize,     OVERWRITES, sizeof(tft_block_format))       \
    X(BLOCK_LINEAR,   block_linear,   OVERWRITES, sizeof(tft_block_format))       \
    X(BLOCK_MATMUL,   block_matmul,   OVERWRITES, sizeof(tft_block_format))       \
    X(CHECK_INDICES,  check_indices,  OVERWRITES, sizeof(tft_dim_t))              \
    X(REQUIRE,        require,        OVERWRITES, sizeof(require_parameters))     \
    X(GATHER,         gather,         OVERWRITES, sizeof(selection_parameters))   \
    X(SCATTER,        scatter,        UPDATES,    sizeof(selection_parameters))   \
    X(SCATTER_ADD,    scatter_add,    UPDATES,    sizeof(selection_parameters))   \
    X(SCATTER_REDUCE, scatter_reduce, UPDATES,    sizeof(selection_parameters))   \
    X(MASKED_GATHER,  masked_gather,  ALLOCATES,  0)                              \
    X(MASKED_SCATTER, masked_scatter, UPDATES,    0)                              \
    X(NONZERO,        nonzero,        ALLOCATES,  0)                              \
    X(SORT,           sort,           OVERWRITES, sizeof(sort_parameters))        \
    X(ARGSORT,        argsort,        OVERWRITES, sizeof(sort_parameters))        \
    X(TOPK,           topk,           OVERWRITES, sizeof(topk_parameters))        \
    X(PARTITION,      partition,      OVERWRITES, 0)                              \
    X(ARGPARTITION,   argpartition,   OVERWRITES, 0)                              \
    X(QUANTILE,       quantile,       OVERWRITES, sizeof(quantile_parameters))    \
    X(SEARCHSORTED,   searchsorted,   OVERWRITES, sizeof(search_parameters))      \
    X(ISIN,           isin,           OVERWRITES, sizeof(isin_parameters))        \
    X(UNIQUE,         unique,         ALLOCATES,  0)
/* clang-format on */

#define COMMAND_ENUM(KIND, ...) COMMAND_##KIND,
typedef enum { COMMAND_KINDS(COMMAND_ENUM) COMMAND_KIND_COUNT } command_kind;

typedef struct {
    const char *name;
    output_mode outputs;
    size_t parameter_bytes; /* they hold no pointer, so a listener may copy them */
} command_info;

extern const command_info command_infos[COMMAND_KIND_COUNT];

enum { MAX_LISTED_VIEWS = MAX_INPUTS };

/* An optional view that is absent is NULL. */
typedef struct {
    int count;
    const view *const *at;
} view_list;

#define VIEWS(...)                                                                                 \
    ((view_list){COUNT_OF(((const view *[]){__VA_ARGS__})), (const view *[]){__VA_ARGS__}})
#define NO_VIEWS ((view_list){0, NULL})

/* Where a backend may keep a command's weight from one run to the next, in a form that suits it.
 * That is one block from buffer_allocate(), published by a compare-exchange, since threads may run
 * the command together. The memo's owner frees it with buffer_free(). */
typedef struct {
    _Atomic(void *) packed;
} command_memo;

/* It borrows all that it points to, for the length of submit(). */
typedef struct command {
    command_kind kind;
    device *device;
    view_list outputs, inputs;
    const void *parameters;
    const program *program; /* for the kinds that take one; its inputs are read too */
    /* NULL, or a promise that at each run the weight has the same values, and all views the same
     * shapes and strides. The weight is input 1 of CONV, MATMUL and BLOCK_LINEAR, and weight_hh of
     * RECURRENCE. */
    command_memo *memo;
} command;

/* Whether a program of that length follows the kind's own work. */
static inline bool has_epilogue(command_kind kind, int length) {
    return length > 0 && (kind == COMMAND_MATMUL || kind == COMMAND_CONV);
}

/* An output that the command allocates. It comes without storage, and the caller releases what it
 * holds afterwards, also after a failure. */
static inline view *command_result(const command *c, int which) {
    return (view *)c->outputs.at[which];
}

/* The outputs side by side: in `copies`, unless there is only one. */
static inline const view *command_targets(view copies[MAX_LISTED_VIEWS], const command *c) {
    if (c->outputs.count == 1) return c->outputs.at[0];
    for (int i = 0; i < c->outputs.count; i++) copies[i] = *c->outputs.at[i];
    return copies;
}

/* What a gather or a scatter selects. */
void command_selection(selection *out, const command *c);

/* ---- Backends ---- */

typedef tft_status (*command_function)(const command *c);

/* How one family of devices runs each kind. */
typedef struct {
    command_function run[COMMAND_KIND_COUNT];
} backend;

/* A backend's table is {{COMMAND_KINDS(BACKEND_ENTRY)}}. So it does not compile until, for each
 * kind, run_<name> is a function or is defined as ON_HOST. */
#define BACKEND_ENTRY(KIND, name, ...) [COMMAND_##KIND] = run_##name,
#define ON_HOST NULL
