/* What a recurrent layer does between its products, and the gradients of that. Each function below
 * takes the n units from `unit` on, which are a vector or less. */

ALWAYS_INLINE vreal read_part(const gate_row *r, const void *row, size_t part, size_t unit,
                              size_t n) {
    const real *from = (const real *)row + part * r->width + unit;
    return n == LANES ? load(from) : load_few(from, n, 0);
}

ALWAYS_INLINE void write_part(const gate_row *r, void *row, size_t part, size_t unit, size_t n,
                              vreal value) {
    real *to = (real *)row + part * r->width + unit;
    n == LANES ? store(to, value) : store_few(to, value, n);
}

#define GET(row, part) read_part(r, r->row, part, unit, n)
#define PUT(row, part, value) write_part(r, r->row, part, unit, n, value)
#define GATE(part) (GET(from_input, part) + GET(from_hidden, part))

ALWAYS_INLINE void finish_plain(const gate_row *r, size_t unit, size_t n, vreal h) {
    PUT(out, 0, h);
    if (r->saved) PUT(saved, 0, h);
}

ALWAYS_INLINE void tanh_step(const gate_row *r, size_t unit, size_t n) {
    finish_plain(r, unit, n, vector_tanh(GATE(0)));
}

ALWAYS_INLINE void tanh_step_vjp(const gate_row *r, size_t unit, size_t n) {
    vreal h = GET(saved, 0);
    PUT(from_input, 0, GET(out, 0) * (1 - h * h));
}

ALWAYS_INLINE void relu_step(const gate_row *r, size_t unit, size_t n) {
    finish_plain(r, unit, n, at_least(GATE(0), 0));
}

ALWAYS_INLINE void relu_step_vjp(const gate_row *r, size_t unit, size_t n) {
    PUT(from_input, 0, only(~(GET(saved, 0) <= 0), GET(out, 0)));
}

/* An LSTM saves the four gates, the last c, and the tanh of the new one. Its step is two passes,
 * since one would be a longer chain of waits than a processor can overlap. */
ALWAYS_INLINE void lstm_remember(const gate_row *r, size_t unit, size_t n) {
    vreal input = vector_sigmoid(GATE(0)), forget = vector_sigmoid(GATE(1));
    vreal candidate = vector_tanh(GATE(2)), before = GET(carry, 0);
    PUT(carry, 0, forget * before + input * candidate);
    if (!r->saved) return;
    PUT(saved, 0, input);
    PUT(saved, 1, forget);
    PUT(saved, 2, candidate);
    PUT(saved, 4, before);
}

ALWAYS_INLINE void lstm_emit(const gate_row *r, size_t unit, size_t n) {
    vreal output = vector_sigmoid(GATE(3)), squashed = vector_tanh(GET(carry, 0));
    PUT(out, 0, output * squashed);
    if (!r->saved) return;
    PUT(saved, 3, output);
    PUT(saved, 5, squashed);
}

ALWAYS_INLINE void lstm_step_vjp(const gate_row *r, size_t unit, size_t n) {
    vreal input = GET(saved, 0), forget = GET(saved, 1), candidate = GET(saved, 2);
    vreal output = GET(saved, 3), before = GET(saved, 4), squashed = GET(saved, 5);
    vreal by_h = GET(out, 0), by_c = GET(carry, 0) + by_h * output * (1 - squashed * squashed);
    PUT(from_input, 0, by_c * candidate * (input * (1 - input)));
    PUT(from_input, 1, by_c * before * (forget * (1 - forget)));
    PUT(from_input, 2, by_c * input * (1 - candidate * candidate));
    PUT(from_input, 3, by_h * squashed * (output * (1 - output)));
    PUT(carry, 0, by_c * forget);
}

/* It saves the three gates and what the reset gate multiplies. The last h follows them. */
ALWAYS_INLINE void gru_step(const gate_row *r, size_t unit, size_t n) {
    vreal reset = vector_sigmoid(GATE(0)), update = vector_sigmoid(GATE(1));
    vreal recalled = GET(from_hidden, 2);
    vreal candidate = vector_tanh(GET(from_input, 2) + reset * recalled);
    vreal h = candidate + update * (GET(carry, 0) - candidate);
    vreal kept[] = {reset, update, candidate, recalled};
    PUT(carry, 0, h);
    PUT(out, 0, h);
    if (!r->saved) return;
    UNROLLED for (size_t part = 0; part < COUNT_OF(kept); part++) PUT(saved, part, kept[part]);
}

ALWAYS_INLINE void gru_step_vjp(const gate_row *r, size_t unit, size_t n) {
    vreal reset = GET(saved, 0), update = GET(saved, 1), candidate = GET(saved, 2);
    vreal recalled = GET(saved, 3), before = GET(saved, 4), by_h = GET(out, 0) + GET(carry, 0);
    vreal by_candidate = (by_h - by_h * update) * (1 - candidate * candidate);
    vreal by_reset = by_candidate * recalled * (reset * (1 - reset));
    vreal by_update = by_h * (before - candidate) * (update * (1 - update));
    PUT(from_input, 0, by_reset);
    PUT(from_input, 1, by_update);
    PUT(from_input, 2, by_candidate);
    PUT(from_hidden, 0, by_reset);
    PUT(from_hidden, 1, by_update);
    PUT(from_hidden, 2, by_candidate * reset);
    PUT(carry, 0, by_h * update);
}

#undef GET
#undef PUT
#undef GATE

/* The copy is one that no store can change, so its fields stay in registers. */
#define OVER_ROW(step)                                                                             \
    static void step##_row(const gate_row *given) {                                                \
        const gate_row r = *given;                                                                 \
        size_t unit = 0;                                                                           \
        for (; unit + LANES <= r.count; unit += LANES) step(&r, unit, LANES);                      \
        if (unit < r.count) step(&r, unit, r.count % LANES);                                       \
    }

OVER_ROW(tanh_step)
OVER_ROW(tanh_step_vjp)
OVER_ROW(relu_step)
OVER_ROW(relu_step_vjp)
OVER_ROW(lstm_remember)
OVER_ROW(lstm_emit)
OVER_ROW(lstm_step_vjp)
OVER_ROW(gru_step)
OVER_ROW(gru_step_vjp)

static void lstm_step_row(const gate_row *r) {
    lstm_remember_row(r);
    lstm_emit_row(r);
}

static const gate_kernels own_gates[RECURRENCE_KIND_COUNT] = {
    [RECURRENCE_TANH] = {tanh_step_row, tanh_step_vjp_row},
    [RECURRENCE_RELU] = {relu_step_row, relu_step_vjp_row},
    [RECURRENCE_LSTM] = {lstm_step_row, lstm_step_vjp_row},
    [RECURRENCE_GRU] = {gru_step_row, gru_step_vjp_row}};
