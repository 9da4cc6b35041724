/* The table of inner loops. At load the baseline fills it, and the best instruction set that the
 * processor has overwrites the entries that it builds. No kernel reads past what it is given. */
#pragma once

#include "core/op_table.h"

/* Runs over contiguous elements. out may be exactly one of the inputs, if they are equally wide.
 * An operand that the operation lacks may still be read, so it repeats one of the others. */
typedef void (*map_kernel)(void *out, const void *a, const void *b, const void *c, size_t count);

/* ---- Chains of float arithmetic ---- */

/* What a link does to the running value. Those before LINK_SQUARE read their operand. */
typedef enum {
    LINK_LOAD,
    LINK_ADD,
    LINK_SUB,
    LINK_SUB_FROM,
    LINK_MUL,
    LINK_DIV,
    LINK_DIV_INTO,
    LINK_SQUARE,
    LINK_NEG,
    LINK_ABS,
    LINK_SQRT,
    LINK_STORE,  /* into the operand */
    LINK_FINISH, /* the same, and ends the chain */
} link_kind;

typedef struct {
    uint8_t code, value;
} chain_link;

/* Of an operand that repeats one element, a chain reads no more than this. */
enum { CHAIN_PASS_BYTES = 768 };

typedef struct {
    const chain_link *links; /* from a LINK_LOAD to a LINK_FINISH */
    void *const *values;
    const int8_t *moves;   /* by value: all ones, or 0 if it repeats one element */
    const void *stream_to; /* NULL, or the result's address if it is to bypass the caches */
} chain;

/* ---- Reductions ---- */

typedef enum {
    REDUCE_SUM,
    REDUCE_PROD,
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_ARGMAX,
    REDUCE_ARGMIN,
    REDUCE_OP_COUNT
} reduce_op;

enum {
    REDUCE_ROW_GROUP = 8,      /* the rows that a column kernel takes at once */
    REDUCE_STREAMS = 4,        /* the long rows that a row kernel reads side by side */
    STREAMED_ROW_BYTES = 512,  /* what counts as long */
    REDUCE_MAX_LENGTH = 16384, /* of a row; narrow accumulators rely on it */
};

/* Results so far. Integer sums and products are 64 bits wide, other values as the input. */
typedef struct {
    void *values;
    int64_t *positions; /* for argmax and argmin only */
} partials;

typedef struct {
    /* One result for each of `count` rows that lie end to end. */
    void (*rows)(partials out, const void *in, size_t count, size_t length);
    /* Reduces `count` rows, numbered from first_row, into out. Row 0 starts it afresh. */
    void (*columns)(partials out, const void *const *rows, size_t count, size_t width,
                    size_t first_row);
    void (*merge)(partials into, partials from, size_t count);
} reduce_kernels;

/* What the sum's row kernel gives for a * b, to the bit, with no room for the products. With
 * `conjugate`, a complex a is conjugated. A row holds a cache line at least. */
typedef void (*product_sum_kernel)(void *out, const void *a, const void *b, size_t count,
                                   size_t length, bool conjugate);

/* ---- Functions of whole rows ---- */

typedef enum {
    ROW_SOFTMAX,
    ROW_LOG_SOFTMAX,
    ROW_LOGSUMEXP,
    ROW_LAYER_NORM,
    ROW_RMS_NORM,
    ROW_FUNCTION_COUNT
} row_function;

typedef struct {
    const void *weight, *bias; /* a row each, or NULL */
    double epsilon;
} norm_parameters;

/* Rows lie end to end, and out may be in. logsumexp writes one value for each. */
typedef void (*row_kernel)(void *out, const void *in, size_t count, size_t length,
                           const norm_parameters *);

/* ---- Norms of channels ---- */

enum { SHORTEST_RUN = 32 }; /* two of the widest vectors */

/* A deviation is x - shift, and a product is a deviation times the gradient. */
enum { SUM_OF_DEVIATIONS, SUM_OF_SQUARES, SUM_OF_GRADIENTS, SUM_OF_PRODUCTS, MOMENTS };
enum { SHIFT, SCALE, OFFSET, SLOPE, COEFFICIENTS };

/* Rows, `pitch` elements apart, in which each column is a run of 1 or of SHORTEST_RUN at least. The
 * two tables have a row for each name above, with an entry for each column. */
typedef struct {
    const void *x, *gradient; /* without a gradient, what it enters is left out */
    void *out;
    ptrdiff_t rows, pitch, columns, run, table_row;
    double *moments;
    const double *coefficients;
} channel_block;

typedef struct {
    void (*measure)(const channel_block *);
    /* out = (x - shift) * scale + offset + gradient * slope */
    void (*transform)(const channel_block *);
} channel_norm_kernels;

/* ---- Pooling and resizing ---- */

typedef enum {
    TAPS_SUM,
    TAPS_WEIGHTED,
    TAPS_MEAN, /* the sum over the weight of the first tap */
    TAPS_MAX,
    TAPS_ARGMAX,
} tap_combination;

/* In each block, makes `count` runs of `width` elements. Run i combines the input's runs at the
 * positions from starts[i] up to starts[i + 1], or with none is the filler. Steps count elements.
 */
typedef struct {
    tap_combination combination;
    const int32_t *starts, *positions;
    const void *weights, *in;
    void *out;
    ptrdiff_t blocks, in_block, out_block, count, width;
    double filler;
    /* For TAPS_ARGMAX, integers as wide as the values and laid out alike. A winner's place is
     * position * place_step, plus its own unless those are NULL. */
    const void *in_places;
    void *out_places;
    int64_t place_step;
} tap_pass;

/* ---- Attention ---- */

/* An online softmax for some queries: so far, the largest score of each, the sum of its
 * exp(score - largest), and the values that those have weighed, in dense rows of `width`. */
typedef struct {
    void *tops, *sums, *values;
    size_t rows, width;
} softmax_state;

/* Rows of scores are `pitch` elements apart. */
typedef struct {
    /* Scaled inner products of dense queries with keys whose rows are `key_row` elements apart. */
    void (*score)(void *scores, size_t pitch, const void *queries, size_t rows, const void *keys,
                  ptrdiff_t key_row, size_t length, size_t depth, const void *scale);
    /* Adds -inf where a flag is 0. */
    void (*mask)(void *scores, const uint8_t *flags, size_t count);
    /* Turns scores into weights, and rescales the state to which their values are to be added. */
    void (*advance)(const softmax_state *, void *scores, size_t pitch, size_t length);
    /* Takes in the state of the same queries against other keys. */
    void (*merge)(const softmax_state *into, const softmax_state *from);
    /* Divides the values by the sums. */
    void (*finish)(const softmax_state *, void *logsumexp);
    /* Turns scores into probabilities, and the gradients of those into the scores' gradients. */
    void (*differentiate)(void *scores, void *gradients, size_t pitch, size_t rows, size_t length,
                          const void *logsumexp, const void *inner_products);
} attention_kernels;

/* ---- Recurrent layers ---- */

typedef enum {
    RECURRENCE_TANH,
    RECURRENCE_RELU,
    RECURRENCE_LSTM,
    RECURRENCE_GRU,
    RECURRENCE_KIND_COUNT
} recurrence_kind;

/* `count` units of one sequence at one step. A row of gates, or of saved values, is several parts
 * that lie `width` elements apart. */
typedef struct {
    size_t count, width;
    void *from_input, *from_hidden; /* the two products whose sum is the gates */
    void *carry;                    /* an LSTM's c or a GRU's h, which is updated */
    void *out, *saved;              /* saved may be NULL on the way forward */
} gate_row;

typedef struct {
    void (*advance)(const gate_row *);
    /* Reads `saved`, and the others are gradients. Only a GRU writes that of from_hidden. */
    void (*differentiate)(const gate_row *);
} gate_kernels;

/* ---- Matrix products. All steps count elements. ---- */

/* c = alpha * a @ b + beta * addend, for at most tile_rows rows. b is read in panels of
 * tile_columns, and in whole vectors. */
typedef struct {
    size_t rows, columns, depth;
    const void *a, *b, *addend; /* addend may be NULL, or c itself */
    void *c;
    ptrdiff_t a_row, a_step, b_panel, b_step, addend_row, c_row;
    const void *alpha, *beta;
} gemm_strip;

/* out[i * out_row + j * out_column] += alpha * (row i of a) . (row j of b), both contiguous. */
typedef struct {
    size_t rows, columns, depth;
    const void *a, *b;
    void *out;
    ptrdiff_t a_row, b_row, out_row, out_column;
    const void *alpha;
} gemm_dots;

/* A 16-bit float has those of float32, but for the operand that they stream, which is its own: a in
 * `dots`, and b in the others. */
typedef struct {
    int tile_rows, tile_columns, lanes;
    void (*strip)(const gemm_strip *);
    void (*dots)(const gemm_dots *);
    /* Copies contiguous rows of b into panels of `depth` rows each, padded with zeros. */
    void (*pack)(void *panels, const void *b, ptrdiff_t b_step, size_t rows, size_t columns,
                 size_t depth);
    /* Complex only: writes alpha * in and i * alpha * in, the two real rows of one complex row. */
    void (*expand)(void *first, void *second, const void *in, const void *alpha, size_t count);
} gemm_kernels;

/* ---- Convolutions. Steps and tables count elements. ---- */

/* For i below count and j below length, out[places[i] + j] is the sum over the taps t of
 * x[starts[i] + offsets[t] + j] * w[t * w_step + j]. An operand that is the same in every lane does
 * not add j; the others are read in whole vectors. */
typedef struct {
    size_t count, taps, length;
    const ptrdiff_t *starts, *offsets, *places;
    const void *x, *w;
    const void *bias; /* NULL, or what to add, which is read as w is */
    ptrdiff_t w_step;
    void *out;
    bool accumulate;
} tap_sums;

/* Which of the two differ from lane to lane. */
typedef enum { W_IN_LANES, X_IN_LANES, BOTH_IN_LANES, LANE_USE_COUNT } lane_use;

/* Winograd's F(4x4, 3x3). A transform turns square grids of one side into those of another. */
enum { WINOGRAD_FILTER = 3, WINOGRAD_RESULT = 4, WINOGRAD_TILE = 6 };

typedef enum {
    FROM_INPUT,
    FROM_FILTER,
    FROM_RESULT,
    TO_FILTER,
    TO_RESULT,
    WINOGRAD_TRANSFORM_COUNT
} winograd_transform;

/* Each point of a grid is `length` elements, which are read and written in whole vectors. */
typedef struct {
    void *data;
    ptrdiff_t row, column;
} winograd_grid;

typedef struct {
    int tile_rows, tile_columns, lanes;
    void (*sum_taps[LANE_USE_COUNT])(const tap_sums *);
    /* For float32. bias may be NULL. Those to a filter or result say whether all was finite. */
    bool (*winograd[WINOGRAD_TRANSFORM_COUNT])(winograd_grid to, winograd_grid from,
                                               const void *bias, size_t length);
} convolution_kernels;

/* ---- Quantised weights ---- */

enum {
    GROUP_LENGTH = 32, /* a block of any format holds whole groups */
    WEIGHT_ROWS = 4,   /* the rows of a weight that a dot kernel reads side by side */
    BLOCK_FORMAT_SLOTS = TFT_Q6_K + 1,
};

/* Activations, each as scale * code. No code is -128. */
typedef struct {
    int8_t codes[GROUP_LENGTH];
    float scale, sum; /* the sum is of the rounded values */
} rounded_group;

/* The traits of one format. Blocks may have any alignment, and counts are of blocks. */
typedef struct {
    const char *name;
    int values, bytes; /* of a block */
    void (*to_float)(float *out, const uint8_t *blocks, size_t count);
    void (*from_float)(uint8_t *blocks, const float *in, size_t count); /* or NULL */
    /* The inner product of x with each of `rows` rows of `count` blocks, which lie end to end. */
    void (*dots)(float *out, const uint8_t *blocks, size_t rows, size_t count,
                 const rounded_group *x);
} block_traits;

/* ---- Moving elements of one width ---- */

typedef struct {
    ptrdiff_t row, column; /* in elements */
} steps;

typedef struct {
    void (*copy)(void *to, steps to_steps, const void *from, steps from_steps, size_t rows,
                 size_t columns);
    void (*fill)(void *to, const void *element, size_t count);
} move_kernels;

/* ---- Positions ---- */

enum { FLAG_BLOCK = 1024 }; /* the most flags that are listed at a time */

typedef struct {
    void (*integer_range)(uint64_t *out, size_t count, uint64_t start, uint64_t step);
    /* out[i] = start + (first + i) * step */
    void (*float_range)(double *out, int count, double start, double step, double first);
    /* A flag is true unless it is 0. */
    int64_t (*count_flags)(const uint8_t *flags, size_t count);
    /* Returns how many are as wanted. `places` needs room for them all, whatever they are. */
    size_t (*list_flags)(uint16_t *places, const uint8_t *flags, size_t count, bool wanted);
    void (*widen_places)(int64_t *positions, const uint16_t *places, size_t count, int64_t start);
    /* Whether all are from -extent to extent - 1. */
    bool (*are_within)(const int64_t *indices, size_t count, int64_t extent);
} position_kernels;

/* ---- Sorting ---- */

/* How the bits of an element become its key: a signed integer that compares as the element does.
 * Both zeros of a float have one key, and so have all its NaNs. */
typedef struct {
    int64_t flip;          /* the bits inverted last: for no sign the top one, for descending all */
    int64_t infinity, nan; /* the bits of both, for a float; otherwise 0 */
    int width;             /* of an element */
    bool is_bool;
} key_code;

/* A narrow key is as wide as its element, but at least 32 bits. A wide key has 64. */
typedef struct {
    /* Returns whether decoding would change any bits, as it does those of -0. */
    bool (*encode)(void *narrow, const void *in, size_t count, const key_code *);
    void (*decode)(void *out, const void *narrow, size_t count, const key_code *);
    void (*encode_wide)(int64_t *wide, const void *in, size_t count, const key_code *);
    /* Copies the first `wanted` of `count` floats whose bits, without the sign, are from low to
     * high. There are fewer only if another thread has changed them. */
    void (*collect)(void *out, size_t wanted, const void *in, size_t count, int64_t low,
                    int64_t high);
    void (*gather)(void *out, const void *in, const int64_t *positions, size_t count);
} key_kernels;

/* Keys that are yet to be sorted. */
typedef struct {
    void *keys;
    size_t count;
    int64_t low, high; /* no key is outside these */
    int samples_left;  /* how many more splits may trust a sample for their pivot */
} key_range;

typedef struct {
    /* Sorts keys that are few, or already in order either way, and returns whether it did. */
    bool (*sort_if_easy)(void *keys, size_t count);
    void (*sort)(key_range);
    /* One step of the above: leaves the lower part, and returns the upper. */
    key_range (*split)(key_range *);
    /* How many keys at the start, and how many at the end, ascend. It may count too few. */
    void (*measure_ends)(size_t runs[2], const void *keys, size_t count);
    /* Merges `first`, which lies apart, with the ascending keys that follow its room in `keys`. */
    void (*merge)(void *keys, size_t count, const void *first, size_t first_count);
    /* The same for a few keys that lie apart, and the many that come before their room. */
    void (*insert)(void *keys, size_t count, const void *last, size_t last_count);
} sort_kernels;

typedef struct {
    int64_t low, high;
    bool rises, falls; /* whether any key is above, or below, the one before it */
    bool repeats;      /* or equal to it; known only if they do not both rise and fall */
} key_survey;

/* How a wide key and its position share 64 bits, so that sorting those orders the positions. */
typedef struct {
    int64_t low;       /* subtracted from the key */
    int dropped_bits;  /* the key's lowest, for which there is no room */
    int position_bits; /* below the key */
} key_packing;

typedef struct {
    key_survey (*survey)(const int64_t *keys, size_t count);
    /* For keys at the positions from `first` on. out may be keys. */
    void (*pack)(int64_t *out, const int64_t *keys, size_t count, size_t first,
                 const key_packing *);
    void (*unpack)(int64_t *packed, size_t count, int position_bits);
    /* Whether two neighbours differ only in their positions. */
    bool (*has_ties)(const int64_t *packed, size_t count, int position_bits);
    /* Flags the keys that are `high`, and returns whether all the others are `low`. */
    bool (*flag_high)(uint8_t *flags, const int64_t *keys, size_t count, int64_t low, int64_t high);
    /* For each key, how many of an ascending table, which is not empty, are below it. */
    void (*search)(int64_t *out, const int64_t *keys, size_t count, const int64_t *table,
                   size_t length, bool or_equal);
    /* One step of such searches: adds `step` to each place whose probe is below its key. */
    void (*advance)(int64_t *places, const int64_t *keys, const int64_t *probes, size_t count,
                    int64_t step, bool or_equal);
} wide_key_kernels;

/* ---- Running totals ---- */

enum { SCAN_MAX_COLUMNS = 512 };

/* Runs down `length` rows, `step` elements apart, of `columns` each. out may be in. */
typedef void (*scan_kernel)(void *out, const void *in, size_t length, size_t columns, size_t step);

/* ---- Random numbers ---- */

/* Bits come in groups of 16 Philox counters, whose four words each lie 16 words apart. */
enum { RANDOM_GROUP_BYTES = 256 };

typedef struct {
    uint64_t key, draw; /* each call of a factory is one draw */
} random_stream;

/* ---- The table ---- */

typedef struct {
    map_kernel map[OP_COUNT]; /* by the dtype computed in */
    map_kernel cast_to[DTYPE_SLOTS];
    /* For integers; quicker than those of `map`, if b repeats one element. */
    map_kernel floor_divide_by_constant, remainder_by_constant;
    void (*run_chain)(const chain *, size_t count);
    reduce_kernels reductions[REDUCE_OP_COUNT];
    product_sum_kernel sum_products; /* for floats and complex */
    row_kernel row_functions[ROW_FUNCTION_COUNT];
    attention_kernels attention;
    gate_kernels gates[RECURRENCE_KIND_COUNT];
    channel_norm_kernels channel_norm;
    void (*combine_taps)(const tap_pass *);
    scan_kernel scans[2]; /* by REDUCE_SUM and REDUCE_PROD */
    gemm_kernels gemm;
    convolution_kernels convolution;
    /* Turn whole groups of random bits into values, in place. */
    void (*uniform)(void *groups, size_t count);
    void (*normal)(void *groups, size_t count, double deviation);
} dtype_kernels;

typedef struct {
    dtype_kernels of[DTYPE_SLOTS];
    move_kernels move[5]; /* by log2 of the width */
    key_kernels keys[4];  /* likewise */
    /* NULL unless the processor has the instruction. They are those of float32, but each element of
     * a and of b is two bfloat16 that are neighbours in the sum. Subnormals count as zero. */
    gemm_kernels bf16_pairs;
    position_kernels positions;
    block_traits blocks[BLOCK_FORMAT_SLOTS];
    void (*round_groups)(rounded_group *out, const float *in, size_t count);
    sort_kernels sort32, sort64;
    wide_key_kernels wide_keys;
    /* Copies around the caches. stream_fence() must follow before another thread reads. */
    void (*stream)(void *to, const void *from, size_t bytes);
    void (*stream_fence)(void);
    void (*random_bits)(void *out, random_stream stream, uint64_t first_group, size_t count);
} kernel_table;

extern kernel_table kernels;

static inline const move_kernels *mover(int width) {
    return &kernels.move[__builtin_ctz((unsigned)width)];
}
