#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "core/overlap.h"
#include "graph/plan.h"
#include "runtime/allocator.h"
#include "runtime/status.h"

tft_status graph_create(graph **out) { return allocate_zeros(out, 1, sizeof **out); }

void tft_graph_release(tft_graph g) {
    if (!g) return;
    plan_release(g->plan);
    for (int32_t i = 0; i < g->nodes.count; i++) free(g->nodes.at[i]);
    for (int32_t i = 0; i < g->buffers.count; i++) storage_release(g->buffers.at[i].storage);
    void *lists[] = {g->nodes.at,   g->buffers.at,   g->layouts.at,          g->inputs.at,
                     g->outputs.at, g->read_only.at, g->layout_table.entries};
    for (int i = 0; i < COUNT_OF(lists); i++) free(lists[i]);
    free(g);
}

tft_status graph_add_buffer(int32_t *out, graph *g, buffer b) {
    tft_status status = LIST_RESERVE(g->buffers, 1);
    if (status == TFT_OK)
        g->buffers.at[ *out = g->buffers.count++] = b;
    else
        storage_release(b.storage);
    return status;
}

typedef struct {
    const graph *graph;
    const view *wanted;
} layout_search;

static bool is_layout(const void *context, int32_t position) {
    const layout_search *s = context;
    const view *known = &s->graph->layouts.at[position], *v = s->wanted;
    return known->dtype == v->dtype && shape_equal(&known->shape, &v->shape) &&
           memcmp(known->strides, v->strides, (size_t)v->shape.ndims * sizeof(tft_dim_t)) == 0;
}

tft_status graph_operand(operand *out, graph *g, const view *v) {
    *out = (operand){NONE};
    if (!v) return TFT_OK;
    size_t bytes = (size_t)v->shape.ndims * sizeof(tft_dim_t);
    uint64_t seed = (uintptr_t)g + v->dtype; /* so that no file can be made to collide */
    uint64_t hash = hash_words(hash_words(seed, v->shape.dims, bytes), v->strides, bytes);
    hash_entry *found;
    TRY(LIST_RESERVE(g->layouts, 1));
    TRY(hash_find(&found, &g->layout_table, hash, is_layout, &(layout_search){g, v}));
    if (!found->position) {
        view *added = &g->layouts.at[g->layouts.count];
        *added = (view){.dtype = v->dtype, .shape.ndims = v->shape.ndims};
        memcpy(added->shape.dims, v->shape.dims, bytes);
        memcpy(added->strides, v->strides, bytes);
        found->position = ++g->layouts.count;
    }
    *out = (operand){buffer_of(v), found->position - 1, v->offset};
    return TFT_OK;
}

void node_unpack(unpacked *u, const graph *g, const node *n) {
    int listed = n->output_count + n->input_count;
    u->command = (command){n->kind,
                           n->device,
                           {n->output_count, u->listed},
                           {n->input_count, u->listed + n->output_count},
                           n->parameters,
                           n->length ? &u->program : NULL};
    for (int i = 0; i < listed; i++) {
        bool is_absent = n->operands[i].buffer == NONE;
        u->listed[i] = is_absent ? NULL : &u->views[i];
        if (!is_absent) unpack_operand(&u->views[i], g, n->operands[i]);
    }
    if (!n->length) return;
    program *p = &u->program;
    p->shape = g->layouts.at[n->domain].shape;
    p->length = n->length;
    p->input_count = n->load_count;
    p->output_count = n->value_count;
    memcpy(p->outputs, n->values, sizeof p->outputs);
    memcpy(p->code, n->code, n->length * sizeof(instruction));
    for (int i = 0; i < n->load_count; i++)
        unpack_operand(&p->inputs[i], g, n->operands[listed + i]);
}

static tft_status pack_program(node *n, graph *g, const program *p) {
    view whole;
    operand domain;
    view_dense(&whole, &p->shape, TFT_U8, ROW_MAJOR);
    TRY(graph_operand(&domain, g, &whole));
    n->domain = domain.layout;
    n->value_count = (uint8_t)p->output_count;
    for (int i = 0; i < p->output_count; i++) n->values[i] = (uint8_t)program_output(p, i);
    for (int i = 0; i < p->length; i++) {
        n->code[i] = p->code[i];
        n->code[i].tag = 0;
    }
    for (int i = 0; i < p->input_count; i++)
        TRY(graph_operand(&node_loads(n)[i], g, &p->inputs[i]));
    return TFT_OK;
}

static tft_status pack_views(node *n, graph *g, const command *c) {
    for (int i = 0; i < c->outputs.count; i++)
        TRY(graph_operand(&n->operands[i], g, c->outputs.at[i]));
    for (int i = 0; i < c->inputs.count; i++)
        TRY(graph_operand(&node_inputs(n)[i], g, c->inputs.at[i]));
    return c->program ? pack_program(n, g, c->program) : TFT_OK;
}

tft_status node_pack(node **out, graph *g, const command *c) {
    const program *p = c->program;
    node head = {c->kind,
                 (uint8_t)c->outputs.count,
                 (uint8_t)c->inputs.count,
                 (uint8_t)(p ? p->input_count : 0),
                 (uint8_t)(p ? p->length : 0),
                 .draw = NONE,
                 .memo = NONE,
                 .device = c->device},
         *n;
    size_t operand_bytes = (size_t)operand_count(&head) * sizeof(operand);
    size_t code_bytes = head.length * sizeof(instruction);
    size_t parameter_bytes = command_infos[c->kind].parameter_bytes;
    TRY(record_allocate((void **)&n, sizeof head + operand_bytes + code_bytes + parameter_bytes));
    *n = head;
    n->code = (instruction *)((char *)n->operands + operand_bytes);
    n->parameters = n->code + n->length;
    if (parameter_bytes > 0) memcpy(n->parameters, c->parameters, parameter_bytes);
    tft_status status = pack_views(n, g, c);
    if (status == TFT_OK)
        *out = n;
    else
        free(n);
    return status;
}

tft_status graph_append(graph *g, const command *c) {
    TRY(LIST_RESERVE(g->nodes, 1));
    TRY(node_pack(&g->nodes.at[g->nodes.count], g, c));
    g->nodes.count++;
    return TFT_OK;
}

static void measure_operand(graph *g, operand o, bool is_written) {
    if (o.buffer == NONE) return;
    buffer *b = &g->buffers.at[o.buffer];
    view v = operand_view(g, o);
    byte_range own = view_byte_range(&v);
    b->is_written |= is_written;
    b->alignment = (int)max64(b->alignment, dtype_width(dtype_part(v.dtype)));
    if (own.low == own.high) return;
    bool is_first = b->low == b->high;
    b->low = is_first ? own.low : min64(b->low, own.low);
    b->high = is_first ? own.high : max64(b->high, own.high);
}

void graph_measure(graph *g) {
    for (buffer *b = g->buffers.at; b < LIST_END(g->buffers); b++) {
        b->low = b->high = 0;
        b->alignment = 1;
        b->is_written = false;
    }
    int32_t kept = 0;
    for (int32_t i = 0; i < g->nodes.count; i++) {
        node *n = g->nodes.at[i];
        if (!n) continue;
        g->nodes.at[kept++] = n;
        for (int k = 0; k < operand_count(n); k++)
            measure_operand(g, n->operands[k], k < n->output_count);
    }
    g->nodes.count = kept;
    for (int32_t i = 0; i < g->outputs.count; i++) measure_operand(g, g->outputs.at[i], false);
}
