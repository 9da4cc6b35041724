/* Reads a .tftg file, and trusts none of it. */
#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "command/checks.h"
#include "command/fields.h"
#include "core/overlap.h"
#include "graph/format.h"
#include "runtime/allocator.h"
#include "runtime/files.h"
#include "runtime/status.h"

enum { MOST_ITEMS = 4 * MAX_NODES, MOST_KINDS = 1024, OPERAND_WORDS = 3 };

/* A run compares each input with each other buffer. */
enum { MOST_INPUTS = 4096 };

typedef struct {
    graph *graph;
    storage *file;
    const uint64_t *next, *end;  /* of the description */
    int64_t next_data, data_end; /* positions in the file */
    int64_t total_bytes, input_bytes;
    int64_t kind_count, layout_count;
    command_kind kinds[MOST_KINDS];
    view *layouts;
} reader;

#define MALFORMED(...) FAIL(TFT_ERR_FORMAT, __VA_ARGS__)

/* ---- Words ---- */

static tft_status read_words(void *out, reader *r, int64_t count) {
    if (count > r->end - r->next) return MALFORMED("the description ends too soon");
    memcpy(out, r->next, (size_t)count * WORD);
    r->next += count;
    return TFT_OK;
}

static tft_status read_number(int64_t *out, reader *r, int64_t least, int64_t most,
                              const char *name) {
    TRY(read_words(out, r, 1));
    if (*out >= least && *out <= most) return TFT_OK;
    return MALFORMED("%s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, name, *out,
                     least, most);
}

/* Of items that take at least so many words each, which the rest of the description must hold. */
static tft_status read_count(int64_t *out, reader *r, int64_t most, int words_each,
                             const char *name) {
    return read_number(out, r, 0, min64(most, (r->end - r->next) / words_each), name);
}

/* ---- Tables ---- */

static tft_status read_kind(command_kind *out, reader *r) {
    char name[NAME_BYTES + 1] = {0};
    TRY(read_words(name, r, NAME_BYTES / WORD));
    for (*out = 0; *out < COMMAND_KIND_COUNT; ++*out)
        if (strcmp(name, command_infos[*out].name) == 0) return TFT_OK;
    name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] = 0;
    return MALFORMED("this release has no command '%s'; a later one may have written the file",
                     name);
}

static tft_status read_layout(view *out, reader *r) {
    int64_t dtype, ndims, span;
    tft_dim_t strides[TFT_MAX_RANK];
    TRY(read_number(&dtype, r, 0, DTYPE_SLOTS - 1, "a dtype"));
    TRY(read_number(&ndims, r, 0, TFT_MAX_RANK, "a rank"));
    *out = (view){.dtype = (tft_dtype)dtype, .shape.ndims = (int)ndims};
    TRY(read_words(out->shape.dims, r, ndims));
    for (int axis = 0; axis < ndims; axis++)
        TRY(read_number(&strides[axis], r, -MOST_STRIDE, MOST_STRIDE, "a stride"));
    bool is_valid = dtype_check(out->dtype) == TFT_OK && shape_check(&out->shape) == TFT_OK &&
                    view_set_strides(out, strides, &span) == TFT_OK;
    return is_valid ? TFT_OK : restate_failure(TFT_ERR_FORMAT);
}

/* Until the graph is measured, a buffer's range is what its operands may touch. All constants lie
 * in the storage of the file. */
static tft_status read_buffer(reader *r) {
    int64_t role, bytes, position = r->next_data;
    int32_t number;
    TRY(read_number(&role, r, 0, BUFFER_CONSTANT, "a buffer's role"));
    bool is_in_file = is_stored((buffer_role)role);
    int64_t most = is_in_file ? r->data_end - position : MOST_BUFFER_BYTES - r->total_bytes;
    TRY(read_number(&bytes, r, 0, most, "a buffer's size"));
    buffer b = {(buffer_role)role, .high = bytes};
    *(is_in_file ? &r->next_data : &r->total_bytes) += round_up(bytes, DATA_ALIGNMENT);
    if (role == BUFFER_CONSTANT) {
        storage_retain(b.storage = r->file);
        b.low += position;
        b.high += position;
    } else if (role == BUFFER_EXTERNAL) {
        TRY(storage_allocate(&b.storage, (size_t)bytes, NULL));
        memcpy(b.storage->data, r->file->data + position, (size_t)bytes);
        r->graph->owns_state = true;
    }
    return graph_add_buffer(&number, r->graph, b);
}

static tft_status read_tables(reader *r) {
    int64_t draws, buffers;
    TRY(read_number(&draws, r, 0, MOST_ITEMS, "the number of draws"));
    r->graph->draw_count = (int32_t)draws;
    TRY(read_count(&r->kind_count, r, MOST_KINDS, NAME_BYTES / WORD, "the number of kinds"));
    for (int64_t i = 0; i < r->kind_count; i++) TRY(read_kind(&r->kinds[i], r));
    TRY(read_count(&r->layout_count, r, MOST_ITEMS, 2, "the number of layouts"));
    TRY(allocate_zeros(&r->layouts, r->layout_count, sizeof *r->layouts));
    for (int64_t i = 0; i < r->layout_count; i++) TRY(read_layout(&r->layouts[i], r));
    TRY(read_count(&buffers, r, MOST_ITEMS, 2, "the number of buffers"));
    for (int64_t i = 0; i < buffers; i++) TRY(read_buffer(r));
    return r->next_data == r->data_end ? TFT_OK : MALFORMED("some data belongs to no buffer");
}

/* ---- Operands ---- */

static buffer *buffer_at(const reader *r, const view *v) {
    return &r->graph->buffers.at[buffer_of(v)];
}

/* One that is absent gets no storage. */
static tft_status read_view(view *out, reader *r, bool is_optional) {
    int64_t number, layout, offset;
    TRY(read_number(&number, r, is_optional ? NONE : 0, r->graph->buffers.count - 1, "a buffer"));
    out->storage = NULL;
    if (number == NONE) return TFT_OK;
    const buffer *b = &r->graph->buffers.at[number];
    TRY(read_number(&layout, r, 0, r->layout_count - 1, "a layout"));
    TRY(read_number(&offset, r, 0, b->high - b->low, "an offset"));
    *out = r->layouts[layout];
    out->storage = buffer_token((int32_t)number);
    out->offset = b->low + offset;
    byte_range range = view_byte_range(out);
    if (range.low < b->low || range.high > b->high)
        return MALFORMED("an operand reaches outside its buffer");
    if (offset % dtype_width(dtype_part(out->dtype)) != 0)
        return MALFORMED("an operand is not aligned");
    return TFT_OK;
}

/* An input is all of its buffer, so nothing else of the caller's can be reached. */
static tft_status read_inputs(reader *r) {
    graph *g = r->graph;
    int64_t count, buffers = 0;
    TRY(read_count(&count, r, MOST_INPUTS, OPERAND_WORDS, "the number of inputs"));
    TRY(LIST_RESERVE(g->inputs, count));
    for (view v; g->inputs.count < count; g->inputs.count++) {
        TRY(read_view(&v, r, false));
        buffer *b = buffer_at(r, &v);
        if (buffer_of(&v) != g->inputs.count || b->role != BUFFER_INPUT || !covers(&v, b->high))
            return MALFORMED("input %d is not all of the buffer with that number", g->inputs.count);
        r->input_bytes += b->high;
        TRY(graph_operand(&g->inputs.at[g->inputs.count], g, &v));
    }
    for (int32_t i = 0; i < g->buffers.count; i++) buffers += g->buffers.at[i].role == BUFFER_INPUT;
    return buffers == count ? TFT_OK : MALFORMED("the buffer of an input has none");
}

static tft_status read_outputs(reader *r) {
    graph *g = r->graph;
    int64_t count;
    TRY(read_count(&count, r, MOST_ITEMS, OPERAND_WORDS, "the number of outputs"));
    TRY(LIST_RESERVE(g->outputs, count));
    for (view v; g->outputs.count < count; g->outputs.count++) {
        TRY(read_view(&v, r, false));
        if (buffer_at(r, &v)->role == BUFFER_TEMPORARY || is_unfilled(g, &v))
            return MALFORMED("output %d is a temporary, or is never written", g->outputs.count);
        TRY(graph_operand(&g->outputs.at[g->outputs.count], g, &v));
    }
    return TFT_OK;
}

/* ---- Commands ---- */

static tft_status read_list(view_list *out, unpacked *u, int first, reader *r) {
    int64_t count;
    TRY(read_number(&count, r, 0, MAX_LISTED_VIEWS, "a number of operands"));
    *out = (view_list){(int)count, u->listed + first};
    for (int i = first; i < first + count; i++) {
        TRY(read_view(&u->views[i], r, true));
        u->listed[i] = u->views[i].storage ? &u->views[i] : NULL;
    }
    return TFT_OK;
}

static tft_status read_instruction(instruction *out, reader *r) {
    uint8_t bytes[WORD];
    TRY(read_words(bytes, r, 1));
    if (bytes[6] || bytes[7]) return MALFORMED("an instruction has bits that mean nothing");
    *out = (instruction){bytes[0], bytes[1], bytes[2], {bytes[3], bytes[4], bytes[5]}};
    return out->kind == CONSTANT ? read_words(&out->constant, r, 2) : TFT_OK;
}

static tft_status read_program(program *p, int length, reader *r) {
    int64_t number;
    *p = (program){.length = length};
    for (int i = 0; i < length; i++) TRY(read_instruction(&p->code[i], r));
    TRY(read_number(&number, r, 0, r->layout_count - 1, "a layout"));
    p->shape = r->layouts[number].shape;
    TRY(read_number(&number, r, 0, MAX_INPUTS, "a number of loads"));
    p->input_count = (int)number;
    for (int i = 0; i < p->input_count; i++) TRY(read_view(&p->inputs[i], r, false));
    TRY(read_number(&number, r, 1, MAX_OUTPUTS, "a number of values"));
    p->output_count = (int)number;
    for (int i = 0; i < p->output_count; i++) {
        TRY(read_number(&number, r, p->output_count > 1 ? 0 : length - 1, length - 1, "a value"));
        p->outputs[i] = (uint8_t)number;
    }
    return TFT_OK;
}

static tft_status read_parameters(void *out, command_kind kind, reader *r) {
    int64_t count;
    uint64_t words[MAX_PARAMETER_WORDS];
    TRY(read_number(&count, r, 0, MAX_PARAMETER_WORDS, "a number of parameters"));
    TRY(read_words(words, r, count));
    if (parameters_from_words(out, kind, words, (int)count)) return TFT_OK;
    return MALFORMED("%s has no such parameters", command_infos[kind].name);
}

static tft_status check_buffers(const reader *r, const command *c) {
    for (int i = 0; i < c->outputs.count; i++)
        if (c->outputs.at[i] && buffer_at(r, c->outputs.at[i])->role == BUFFER_CONSTANT)
            return MALFORMED("%s writes to a constant", command_infos[c->kind].name);
    if (find_unfilled(r->graph, c) == NONE) return TFT_OK;
    return MALFORMED("%s uses a buffer that nothing has filled", command_infos[c->kind].name);
}

static tft_status read_command(reader *r) {
    graph *g = r->graph;
    alignas(max_align_t) char parameters[MAX_PARAMETER_WORDS * WORD];
    int64_t kind, draw, length;
    unpacked u;
    command *c = &u.command;
    TRY(read_number(&kind, r, 0, r->kind_count - 1, "a command's kind"));
    *c = (command){r->kinds[kind], .parameters = parameters};
    TRY(read_number(&draw, r, NONE, kind_draws(c->kind) ? g->draw_count - 1 : NONE, "a draw"));
    TRY(read_list(&c->outputs, &u, 0, r));
    TRY(read_list(&c->inputs, &u, c->outputs.count, r));
    TRY(read_parameters(parameters, c->kind, r));
    TRY(read_number(&length, r, 0, MAX_INSTRUCTIONS, "a program's length"));
    if (length > 0) {
        TRY(read_program(&u.program, (int)length, r));
        c->program = &u.program;
    }
    TRY(command_check(c));
    TRY(check_buffers(r, c));
    TRY(graph_append(g, c));
    g->nodes.at[g->nodes.count - 1]->draw = (int32_t)draw;
    return TFT_OK;
}

static tft_status read_description(reader *r) {
    int64_t commands;
    TRY(read_tables(r));
    TRY(read_inputs(r));
    TRY(read_count(&commands, r, MOST_ITEMS, 6, "the number of commands"));
    for (int64_t i = 0; i < commands; i++) TRY(read_command(r));
    TRY(read_outputs(r));
    bool is_padding = r->end - r->next < DATA_ALIGNMENT / WORD;
    while (is_padding && r->next < r->end) is_padding = *r->next++ == 0;
    return is_padding ? TFT_OK : MALFORMED("the description goes on after its end");
}

/* ---- The whole ---- */

/* Generously: its outputs are padded to a panel, and a transform may widen it. */
static double packed_bytes(const graph *g, node *n) {
    view weight = operand_view(g, node_inputs(n)[1]);
    int64_t outputs = weight.shape.dims[n->kind == COMMAND_MATMUL ? 3 : n->kind == COMMAND_CONV];
    return 4 * (double)view_bytes(&weight) * (double)round_up(outputs, 64) / (double)outputs;
}

/* A kernel may copy an operand whole, however it repeats its elements. Programs never do. */
static tft_status limit_operands(const graph *g, const node *n, double limit) {
    for (int k = 0; k < n->output_count + n->input_count; k++) {
        const operand *o = &n->operands[k];
        if (o->buffer != NONE && (double)view_size(&g->layouts.at[o->layout]) > limit)
            return MALFORMED(
                "an operand of %s has more than %.0f elements, the limit for this file",
                command_infos[n->kind].name, limit);
    }
    return TFT_OK;
}

/* Any number of commands may pack one weight, so past the limit they go without. */
static tft_status limit_memory(graph *g, double justifying_bytes) {
    double limit = 0x1p30 + 256 * justifying_bytes, total = (double)graph_working_bytes(g);
    if (total > limit)
        return MALFORMED("a run would allocate %.0f bytes. The limit for this file is %.0f: 1 GiB "
                         "and 256 times the bytes of the file and the inputs",
                         total, limit);
    for (int32_t i = 0; i < g->nodes.count; i++) {
        node *n = g->nodes.at[i];
        TRY(limit_operands(g, n, limit));
        if (n->memo != NONE && (total += packed_bytes(g, n)) > limit) n->memo = NONE;
    }
    return TFT_OK;
}

/* Operands that repeat their elements can ask for years of work in a few bytes. */
static tft_status limit_work(const graph *g, double justifying_bytes) {
    double limit = 0x1p36 + 0x1p20 * justifying_bytes, work = graph_work(g);
    if (work <= limit) return TFT_OK;
    return MALFORMED("a run would do %.3g operations. The limit for this file is %.3g: 2**36, and "
                     "2**20 for each byte of the file and the inputs",
                     work, limit);
}

static tft_status read_header(reader *r) {
    size_t bytes = r->file->bytes;
    const uint64_t *words = (const uint64_t *)r->file->data;
    if (bytes < HEADER_WORDS * WORD || memcmp(words, GRAPH_MAGIC, WORD) != 0)
        return MALFORMED("this is not a .tftg file");
    if (words[VERSION_WORD] != GRAPH_VERSION)
        return MALFORMED("the file has version %" PRIu64 ", and this release reads only version %d",
                         words[VERSION_WORD], GRAPH_VERSION);
    if (words[FILE_BYTES_WORD] != bytes)
        return MALFORMED("the file has %zu bytes, but was written with %" PRIu64, bytes,
                         words[FILE_BYTES_WORD]);
    checksum found = {0};
    r->next_data = (int64_t)words[DATA_START_WORD];
    r->data_end = (int64_t)(bytes - sizeof found);
    if (r->next_data <= 0 || r->next_data > r->data_end || r->next_data % DATA_ALIGNMENT != 0 ||
        r->data_end % DATA_ALIGNMENT != 0)
        return MALFORMED("the header misplaces the data");
    checksum_add(&found, words, (size_t)r->data_end / WORD);
    if (memcmp(&found, r->file->data + r->data_end, sizeof found) != 0)
        return MALFORMED("the file is damaged: its checksum does not match");
    r->next = words + HEADER_WORDS;
    r->end = words + r->next_data / WORD;
    return TFT_OK;
}

static tft_status read_graph(reader *r) {
    TRY(read_header(r));
    TRY(graph_create(&r->graph));
    TRY(read_description(r));
    graph_measure(r->graph);
    TRY(graph_plan(r->graph, true));
    double justifying_bytes = (double)r->file->bytes + (double)r->input_bytes;
    TRY(limit_memory(r->graph, justifying_bytes));
    return limit_work(r->graph, justifying_bytes);
}

static void unmap(void *context) {
    const storage *s = context;
    file_unmap((mapped_file){s->data, s->bytes});
}

static tft_status map_as_storage(storage **out, const char *path) {
    mapped_file mapped;
    TRY(file_map(&mapped, path));
    tft_status status = storage_promise(out, mapped.bytes, NULL);
    if (status != TFT_OK) {
        file_unmap(mapped);
        return status;
    }
    storage *s = *out;
    s->data = mapped.data;
    s->adopted = true;
    s->release = unmap;
    s->context = s;
    return TFT_OK;
}

tft_status graph_load(graph **out, const char *path) {
    REQUIRE(out);
    REQUIRE(path);
    reader r = {0};
    TRY(map_as_storage(&r.file, path));
    tft_status status = read_graph(&r);
    if (status == TFT_OK)
        *out = r.graph;
    else
        tft_graph_release(r.graph);
    free(r.layouts);
    storage_release(r.file);
    return status;
}

tft_status tft_graph_load(tft_graph *out, const char *path) {
    return named("graph_load", graph_load(out, path));
}
