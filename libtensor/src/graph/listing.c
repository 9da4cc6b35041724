/* A graph as text, a line for each command. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command/describe.h"
#include "graph/plan.h"
#include "program/print.h"
#include "runtime/status.h"

typedef struct {
    const graph *graph;
    char *text;
    size_t capacity, length;
    text_buffer line;
    int32_t *numbers; /* by buffer: 1 + its number among those of its role, or 0 */
    int32_t counts[BUFFER_DERIVED + 1]; /* by role */
} listing;

static void end_line(listing *l) {
    text_append(&l->line, "\n");
    size_t room = l->length < l->capacity ? l->capacity - 1 - l->length : 0;
    size_t taken = room < l->line.length ? room : l->line.length;
    if (l->length < l->capacity) {
        memcpy(l->text + l->length, l->line.data, taken);
        l->text[l->length + taken] = '\0';
    }
    l->length += l->line.length;
    l->line.length = 0;
}

static void print_operand(listing *l, operand o, bool with_dtype) {
    static const char *const names[] = {
        [BUFFER_TEMPORARY] = "t",     [BUFFER_RESULT] = "result",     [BUFFER_INPUT] = "input",
        [BUFFER_EXTERNAL] = "weight", [BUFFER_CONSTANT] = "constant", [BUFFER_DERIVED] = "folded"};
    const view *whole = &l->graph->layouts.at[o.layout];
    view v = with_dtype ? *whole : view_without_repeats(whole);
    while (v.shape.ndims > 2 && v.shape.dims[0] == 1 && whole->shape.ndims == MATMUL_RANK &&
           whole->shape.dims[1] == 1)
        view_drop_axes(&v, 1);
    buffer_role role = l->graph->buffers.at[o.buffer].role;
    if (!l->numbers[o.buffer]) l->numbers[o.buffer] = ++l->counts[role];
    text_append(&l->line, "%s%d", names[role], l->numbers[o.buffer] - 1);
    if (with_dtype) text_append(&l->line, ": %s", dtype_name(v.dtype));
    text_append(&l->line, "%s", SHAPE_TEXT(&v.shape));
}

static void print_operands(listing *l, const operand *list, int count, bool with_dtype) {
    for (int i = 0, printed = 0; i < count; i++) {
        if (list[i].buffer == NONE) continue;
        if (printed++) text_append(&l->line, ", ");
        print_operand(l, list[i], with_dtype);
    }
}

static void print_node(listing *l, node *n) {
    unpacked u;
    command_description d;
    bool is_fused = has_epilogue(n->kind, n->length);
    int hidden = is_fused && n->operands[0].buffer == n->operands[1].buffer;
    node_unpack(&u, l->graph, n);
    storage target = {.device = n->output_count
                                    ? l->graph->buffers.at[max64(n->operands[0].buffer, 0)].device
                                    : NULL};
    u.views[0].storage = &target;
    describe_command(&d, &u.command);
    text_append(&l->line, n->is_hoisted ? "  once " : "  ");
    print_operands(l, n->operands + hidden, n->output_count - hidden, true);
    text_append(&l->line, "%s%s", n->output_count ? " = " : "", d.expression);
    for (int i = is_fused, name = i; i < n->load_count + n->input_count; i++) {
        operand o = i < n->load_count ? node_loads(n)[i] : node_inputs(n)[i - n->load_count];
        if (o.buffer == NONE) continue;
        text_append(&l->line, "%s %c = ", name == is_fused ? "  where" : ",", input_name(name));
        print_operand(l, o, false);
        name++;
    }
    end_line(l);
}

static tft_status describe(size_t *length, char *text, size_t capacity, const graph *g) {
    char line[8192];
    REQUIRE(length);
    if (capacity > 0) REQUIRE(text);
    if (!g) return FAIL(TFT_ERR_ARGUMENT, "graph is null");
    listing l = {g, text, capacity, 0, {line, sizeof line, 0}};
    TRY(allocate_zeros(&l.numbers, g->buffers.count, sizeof *l.numbers));
    text_append(&l.line, "graph(");
    print_operands(&l, g->inputs.at, g->inputs.count, true);
    text_append(&l.line, "): %" PRId64 " command%s, %" PRId64 " bytes of working memory",
                g->plan->command_count, g->plan->command_count == 1 ? "" : "s",
                graph_working_bytes(g));
    end_line(&l);
    for (int32_t i = 0; i < g->nodes.count; i++) print_node(&l, g->nodes.at[i]);
    text_append(&l.line, "  return ");
    print_operands(&l, g->outputs.at, g->outputs.count, false);
    end_line(&l);
    free(l.numbers);
    *length = l.length;
    return TFT_OK;
}

tft_status tft_graph_describe(size_t *length, char *text, size_t capacity, tft_graph g) {
    return named("graph_describe", describe(length, text, capacity, g));
}
