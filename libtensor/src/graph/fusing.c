/* Passes that move element-wise work into the node beside it. No value changes. */
#include "graph/usage.h"
#include "program/composing.h"
#include "runtime/status.h"

static bool is_plain_map(const node *n) { return n->kind == COMMAND_MAP && n->output_count == 1; }

/* Ends a program that had others spliced in, with the outputs of the last of them. */
static void finish_like(program *p, const program *last, const int *renumbered) {
    int outputs[MAX_OUTPUTS];
    for (int i = 0; i < last->output_count; i++) outputs[i] = renumbered[program_output(last, i)];
    program_finish_outputs(p, outputs, last->output_count);
}

/* `out` becomes `second`, with the result of `first` in place of one input. */
static bool chain_programs(program *out, const shape *s, const program *first,
                           const view *first_inputs, const program *second,
                           const view *second_inputs, int replaced, int most_inputs) {
    int renumbered[MAX_INSTRUCTIONS], most = MAX_INSTRUCTIONS - 2;
    program_begin(out, s);
    int value = program_splice(out, first, first_inputs, most, most_inputs);
    if (value < 0 || program_splice_onto(renumbered, out, second, second_inputs, replaced, value,
                                         most, most_inputs) < 0)
        return false;
    finish_like(out, second, renumbered);
    return true;
}

/* ---- A map into the programs that read it ---- */

/* A constant, or one repeated from a smaller array, is no dearer to make again than to read. */
static bool is_free(const graph *g, node *n) {
    if (n->length != 1) return false;
    const view *source = n->load_count ? &g->layouts.at[node_loads(n)[0].layout] : NULL;
    return !source || view_distinct_bytes(source) < (int64_t)view_bytes(source);
}

/* Whether the reader, as it writes, could change what the map's program has yet to read. */
static bool would_disturb(const node *reader, const unpacked *r, const program *map,
                          const view *inputs) {
    for (int k = 0; k < reader->output_count; k++) {
        for (int i = 0; i < map->input_count; i++) {
            if (inputs[i].storage != r->views[k].storage) continue;
            bool is_in_step = reader->kind == COMMAND_MAP && view_equal(&inputs[i], &r->views[k]) &&
                              (map->length > 1 || reader->output_count == 1);
            if (!is_in_step && tokens_may_overlap(&inputs[i], &r->views[k])) return true;
        }
    }
    return false;
}

static tft_status try_to_absorb(bool *absorbed, usage *u, int32_t position, int load) {
    graph *g = u->graph;
    node *reader = g->nodes.at[position];
    int32_t between = node_loads(reader)[load].buffer, source = sole_writer(u, between);
    node *map = source == NONE ? NULL : g->nodes.at[source];
    if (!map || !is_plain_map(map) || (u->of[between].reads > 1 && !is_free(g, map)) ||
        is_disturbed_before(u, source, position))
        return TFT_OK;
    unpacked r, m;
    view inputs[MAX_INPUTS];
    program fused;
    node_unpack(&r, g, reader);
    node_unpack(&m, g, map);
    const view *seen = &r.program.inputs[load], *result = &m.views[0];
    bool is_constant = map->length == 1 && map->load_count == 0;
    if (reader->device && reader->kind != COMMAND_MAP && map->load_count == 0) return TFT_OK;
    if (seen->dtype != result->dtype || !(is_constant || is_all_of(seen, result))) return TFT_OK;
    for (int i = 0; i < map->load_count; i++)
        if (!compose_views(&inputs[i], &m.program.inputs[i], result, seen)) return TFT_OK;
    int most_inputs = (int)min64(MAX_ARRAYS - reader->output_count, MAX_INPUTS - 1);
    if (would_disturb(reader, &r, &m.program, inputs) ||
        !chain_programs(&fused, &r.program.shape, &m.program, inputs, &r.program, r.program.inputs,
                        load, most_inputs))
        return TFT_OK;
    r.command.program = &fused;
    TRY(replace_node(u, position, &r.command));
    *absorbed = true;
    return u->of[between].reads == 0 ? replace_node(u, source, NULL) : TFT_OK;
}

/* From the end, so that where two paths from a value meet again, both are absorbed before it. */
tft_status fuse_maps(usage *u) {
    for (int32_t i = u->graph->nodes.count - 1; i >= 0; i--) {
        node **n = &u->graph->nodes.at[i];
        bool absorbed = *n && (*n)->length > 0 && !has_epilogue((*n)->kind, (*n)->length);
        while (absorbed) {
            absorbed = false;
            for (int load = 0; !absorbed && load < (*n)->load_count; load++)
                TRY(try_to_absorb(&absorbed, u, i, load));
        }
    }
    return TFT_OK;
}

/* ---- A map into the product that it reads ---- */

static bool touches(const node *n, int32_t id) {
    for (int k = n->output_count; k < operand_count(n); k++)
        if (n->operands[k].buffer == id) return true;
    return false;
}

/* The map moves up if its other inputs are ready, and otherwise the product may move down. */
static int32_t place_for_both(const usage *u, int32_t source, int32_t position, int load) {
    node *map = u->graph->nodes.at[position];
    bool can_rise = sole_writer(u, map->operands[0].buffer) == position;
    for (int i = 0; can_rise && i < map->load_count; i++)
        can_rise = i == load || !is_written_between(u, node_loads(map)[i], source - 1, position);
    if (can_rise) return source;
    bool is_sole_reader = u->of[node_loads(map)[load].buffer].reads == 1;
    return is_sole_reader && !is_disturbed_before(u, source, position) ? position : NONE;
}

static tft_status try_to_attach(bool *attached, usage *u, int32_t position, int load) {
    graph *g = u->graph;
    node *map = g->nodes.at[position];
    int32_t between = node_loads(map)[load].buffer, source = sole_writer(u, between);
    node *product = source == NONE ? NULL : g->nodes.at[source];
    if (!product || product->device || !has_epilogue(product->kind, 1) ||
        product->operands[product->output_count - 1].buffer != between ||
        touches(product, map->operands[0].buffer) || touches(map, map->operands[0].buffer))
        return TFT_OK;
    bool is_sole_reader = u->of[between].reads == 1;
    bool is_raw_read = product->length > 0 && product->operands[0].buffer != between &&
                       u->of[product->operands[0].buffer].reads > 0;
    int32_t place = place_for_both(u, source, position, load);
    if (place == NONE || is_raw_read || (product->length > 0 && !is_sole_reader)) return TFT_OK;

    unpacked p, m;
    view inputs[MAX_INPUTS], target, raw;
    program fused;
    node_unpack(&p, g, product);
    node_unpack(&m, g, map);
    const view *seen = &m.program.inputs[load], *result = &p.views[product->output_count - 1];
    if (seen->dtype != result->dtype || !is_all_of(seen, result) ||
        !compose_views(&target, &m.views[0], seen, result) || !view_same_strides(&target, result))
        return TFT_OK;
    for (int i = 0; i < map->load_count; i++)
        if (i != load && (m.program.inputs[i].storage == seen->storage ||
                          !compose_views(&inputs[i], &m.program.inputs[i], seen, result)))
            return TFT_OK;
    raw = p.views[0];
    if (!view_same_strides(&raw, result)) return TFT_OK;
    if (product->kind == COMMAND_MATMUL && !view_is_dense(&raw, ROW_MAJOR)) return TFT_OK;
    if (is_sole_reader && raw.dtype == target.dtype) raw = target;
    if (product->length == 0) program_of_copy(&p.program, &raw, raw.dtype);
    p.program.inputs[0] = raw;
    if (!chain_programs(&fused, &raw.shape, &p.program, p.program.inputs, &m.program, inputs, load,
                        MAX_INPUTS - 2))
        return TFT_OK;
    p.command.outputs = VIEWS(&raw, &target);
    p.command.program = &fused;
    TRY(replace_node(u, place, &p.command));
    *attached = true;
    if (place == source) u->writers[u->of[buffer_of(&target)].first_writer] = source;
    return replace_node(u, place == source ? position : source, NULL);
}

tft_status attach_epilogues(usage *u) {
    for (int32_t i = 0; i < u->graph->nodes.count; i++) {
        const node *n = u->graph->nodes.at[i];
        bool attached = !n || !is_plain_map(n) || n->device;
        for (int load = attached ? 0 : n->load_count - 1; !attached && load >= 0; load--)
            TRY(try_to_attach(&attached, u, i, load));
    }
    return TFT_OK;
}
