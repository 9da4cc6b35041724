/* Depthwise layers in channels-last images, read where they lie. A tile is a few neighbouring
 * results of one vector of channels, which share their loads of the inputs and the weights. */

enum { MOST_RESULTS = LEAST_DEPTHWISE_ROW + 1 };

static const real PADDING[LANES];

/* Volatile, or the compiler would load it again for each of its products. */
ALWAYS_INLINE vreal load_once(const real *from) {
    typedef vreal unaligned __attribute__((aligned(sizeof(real))));
    return *(const volatile unaligned *)from;
}

/* Adds one row of the window, whose columns from `low` up to `high` are inside the image. */
ALWAYS_INLINE void add_window_row(vreal *sums, const real *x, ptrdiff_t x_column, ptrdiff_t low,
                                  ptrdiff_t high, const vreal *weights, int size, int stride,
                                  int results) {
    int span = (results - 1) * stride + size;
    UNROLLED for (int j = 0; j < span; j++, x += x_column) {
        bool is_outside = j < size / 2 ? j < low : j >= span - size / 2 && j >= high;
        vreal v = load_once(is_outside ? PADDING : x);
        UNROLLED for (int tap = 0; tap < size; tap++) if (j >= tap && (j - tap) % stride == 0 &&
                                                          (j - tap) / stride < results)
            sums[(j - tap) / stride] = fused(v, weights[tap], sums[(j - tap) / stride]);
    }
}

#define EACH_RESULT UNROLLED for (int i = 0; i < results; i++)

/* The last tile of a row, and the last vector of channels, step back to overlap their neighbours.
 */
ALWAYS_INLINE void depthwise_tiles(const depthwise_row *r, int size, int stride, int results) {
    limits l = limits_of(&r->finish);
    ptrdiff_t channels = r->channels, out_column = r->out_column;
    prefetcher ahead =
        prefetcher_of(r->ahead, ceil_div(r->results, results) * ceil_div(channels, LANES));
    for (ptrdiff_t done = 0; done < r->results; done += results) {
        ptrdiff_t first = min64(done, r->results - results), column = first * stride - r->front;
        for (ptrdiff_t next = 0; next < channels; next += LANES) {
            ptrdiff_t channel = min64(next, channels - LANES);
            ptrdiff_t from = column * r->x_column + channel, at = first * out_column + channel;
            vreal sums[MOST_RESULTS], weights[DEPTHWISE_SIZES];
            vreal bias = r->bias ? load((const real *)r->bias + channel) : splat(0);
            EACH_RESULT sums[i] = bias;
            prefetch_some(&ahead);
            const real *w = (const real *)r->w + channel;
            for (const void *const *row = r->x; row < r->x + r->rows; row++) {
                UNROLLED for (int tap = 0; tap < size; tap++, w += channels) weights[tap] = load(w);
                add_window_row(sums, *row ? (const real *)*row + from : PADDING,
                               *row ? r->x_column : 0, -column, r->length - column, weights, size,
                               stride, results);
            }
            const real *residual = r->finish.residual;
            if (residual) EACH_RESULT sums[i] += load(residual + at + i * out_column);
            if (r->finish.clamps) EACH_RESULT sums[i] = clamped(sums[i], l);
            real *out = (real *)r->out + at;
            EACH_RESULT store(out + i * out_column, sums[i]);
        }
    }
}

#undef EACH_RESULT

/* Tiles are one result shorter if as many of those cover the row. */
#define DEPTHWISE(size, stride)                                                                    \
    static void depthwise_##size##_##stride(const depthwise_row *r) {                              \
        if (ceil_div(r->results, MOST_RESULTS - 1) == ceil_div(r->results, MOST_RESULTS))          \
            depthwise_tiles(r, size, stride, MOST_RESULTS - 1);                                    \
        else                                                                                       \
            depthwise_tiles(r, size, stride, MOST_RESULTS);                                        \
    }

DEPTHWISE(3, 1)
DEPTHWISE(3, 2)
DEPTHWISE(5, 1)
DEPTHWISE(5, 2)
DEPTHWISE(7, 1)

static void install_depthwise(layer_kernels *k) {
    k->depthwise[3][1] = depthwise_3_1;
    k->depthwise[3][2] = depthwise_3_2;
    k->depthwise[5][1] = depthwise_5_1;
    k->depthwise[5][2] = depthwise_5_2;
    k->depthwise[7][1] = depthwise_7_1;
}
