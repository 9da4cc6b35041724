#include "graph/extracting.h"

#include <stdlib.h>

#include "core/overlap.h"
#include "graph/format.h"
#include "runtime/status.h"

typedef struct {
    const graph *source;
    graph *graph;
    origin *origins;
    int32_t *numbers; /* by the source's buffer: its number in the extract, plus 1 */
} extraction;

/* ---- Buffers ---- */

static buffer_role role_in_file(const graph *source, int32_t number) {
    const buffer *b = &source->buffers.at[number];
    /* A loaded graph's state stays so even if only an output lets anyone write to it. */
    bool is_weight = b->role == BUFFER_EXTERNAL && !b->is_written && !source->owns_state;
    return is_weight || b->role == BUFFER_DERIVED ? BUFFER_CONSTANT : b->role;
}

static tft_status note_use(extraction *x, operand o) {
    if (o.buffer == NONE) return TFT_OK;
    const device *d = x->source->buffers.at[o.buffer].device;
    if (d)
        return FAIL(TFT_ERR_DEVICE, "only a graph of the CPU can be saved, and this one uses %s",
                    device_name(d));
    int32_t number = x->numbers[o.buffer] - 1;
    if (number == NONE) {
        TRY(graph_add_buffer(&number, x->graph, (buffer){role_in_file(x->source, o.buffer)}));
        x->numbers[o.buffer] = number + 1;
        x->origins[number] = (origin){o.buffer, .alignment = 1};
    }
    view v = operand_view(x->source, o);
    byte_range range = view_byte_range(&v);
    if (range.low == range.high) return TFT_OK;
    origin *own = &x->origins[number];
    bool is_first = own->low == own->high;
    own->low = is_first ? range.low : min64(own->low, range.low);
    own->high = is_first ? range.high : max64(own->high, range.high);
    own->alignment = (int)max64(own->alignment, dtype_width(dtype_part(v.dtype)));
    own->start = own->low & -(int64_t)own->alignment;
    x->graph->buffers.at[number].high = own->high - own->start;
    return TFT_OK;
}

static tft_status find_buffers(extraction *x) {
    const graph *g = x->source;
    for (int32_t i = 0; i < g->inputs.count; i++) {
        TRY(note_use(x, g->inputs.at[i]));
        if (x->graph->buffers.count <= i || x->graph->buffers.at[i].role != BUFFER_INPUT)
            return FAIL(TFT_ERR_ARGUMENT,
                        "input %d shares memory with another input or a weight; capture with a "
                        "copy of it",
                        i);
    }
    for (int32_t i = 0; i < g->nodes.count; i++) {
        const node *n = g->nodes.at[i];
        for (int k = 0; !n->is_hoisted && k < operand_count(n); k++)
            TRY(note_use(x, n->operands[k]));
    }
    for (int32_t i = 0; i < g->outputs.count; i++) TRY(note_use(x, g->outputs.at[i]));
    return TFT_OK;
}

/* ---- Operands and commands ---- */

static view moved(const extraction *x, operand o) {
    view v = operand_view(x->source, o);
    int32_t number = x->numbers[o.buffer] - 1;
    v.storage = buffer_token(number);
    v.offset = view_size(&v) > 0 ? v.offset - x->origins[number].start : 0;
    return v;
}

static tft_status add_inputs(extraction *x) {
    graph *g = x->graph;
    TRY(LIST_RESERVE(g->inputs, x->source->inputs.count));
    for (int32_t i = 0; i < x->source->inputs.count; i++) {
        view v = moved(x, x->source->inputs.at[i]);
        if (!covers(&v, g->buffers.at[i].high))
            return FAIL(
                TFT_ERR_ARGUMENT,
                "input %d has gaps, repeats, reversed axes or memory around it that is used "
                "too; capture with a contiguous copy of it",
                i);
        TRY(graph_operand(&g->inputs.at[g->inputs.count++], g, &v));
    }
    return TFT_OK;
}

/* For one that is written in parts, as a concatenation is. */
static tft_status add_clearing(graph *g, int32_t number) {
    view bytes;
    program p;
    view_dense(&bytes, &(shape){1, {g->buffers.at[number].high}}, TFT_U8, ROW_MAJOR);
    bytes.storage = buffer_token(number);
    program_begin(&p, &bytes.shape);
    program_finish(&p, program_number(&p, 0, TFT_U8));
    g->buffers.at[number].is_written = true;
    return graph_append(g, &(command){COMMAND_MAP, NULL, VIEWS(&bytes), NO_VIEWS, NULL, &p});
}

static tft_status add_node(extraction *x, const node *n) {
    graph *g = x->graph;
    unpacked u;
    node_unpack(&u, x->source, n);
    for (int k = 0; k < operand_count(n); k++)
        if (n->operands[k].buffer != NONE) *unpacked_view(&u, k) = moved(x, n->operands[k]);
    for (int32_t unfilled; (unfilled = find_unfilled(g, &u.command)) != NONE;)
        TRY(add_clearing(g, unfilled));
    TRY(graph_append(g, &u.command));
    node *added = g->nodes.at[g->nodes.count - 1];
    added->draw = n->draw;
    if (n->draw != NONE) *(random_stream *)added->parameters = (random_stream){0};
    return TFT_OK;
}

static tft_status add_outputs(extraction *x) {
    graph *g = x->graph;
    for (int32_t i = 0; i < x->source->outputs.count; i++) {
        view v = moved(x, x->source->outputs.at[i]);
        if (is_unfilled(g, &v)) TRY(add_clearing(g, buffer_of(&v)));
    }
    TRY(LIST_RESERVE(g->outputs, x->source->outputs.count));
    for (int32_t i = 0; i < x->source->outputs.count; i++) {
        view v = moved(x, x->source->outputs.at[i]);
        TRY(graph_operand(&g->outputs.at[g->outputs.count++], g, &v));
    }
    return TFT_OK;
}

static tft_status fill_extract(extraction *x) {
    TRY(find_buffers(x));
    TRY(add_inputs(x));
    for (int32_t i = 0; i < x->source->nodes.count; i++)
        if (!x->source->nodes.at[i]->is_hoisted) TRY(add_node(x, x->source->nodes.at[i]));
    x->graph->draw_count = x->source->draw_count;
    return add_outputs(x);
}

tft_status extract_make(extract *out, const graph *source) {
    *out = (extract){0};
    if (source->number_count > 0)
        return FAIL(TFT_ERR_ARGUMENT, "a graph that holds an optimiser's step cannot be saved");
    TRY(graph_create(&out->graph));
    TRY(allocate_zeros(&out->origins, source->buffers.count, sizeof *out->origins));
    extraction x = {source, out->graph, out->origins};
    TRY(allocate_zeros(&x.numbers, source->buffers.count, sizeof *x.numbers));
    tft_status status = fill_extract(&x);
    free(x.numbers);
    return status;
}

void extract_release(extract *e) {
    tft_graph_release(e->graph);
    free(e->origins);
}
