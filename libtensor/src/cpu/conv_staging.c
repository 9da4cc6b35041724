#include "cpu/conv_staging.h"

#include "runtime/processor.h"

enum {
    ALIASED_BYTES = 1024, /* rows a multiple of this apart share a few sets of the cache */
    LEAST_INTERIOR = 20,  /* columns, to repay doing the borders apart */
};

static int64_t span_of(const sliding_axis *a, int64_t results) {
    return (results - 1) * a->stride + (a->taps - 1) * a->dilation + 1;
}

/* The results whose windows hold no padding. */
static box interior_of(const staging *s) {
    box inner;
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        int64_t first = ceil_div(max64(a->front, 0), a->stride);
        int64_t end = ceil_div(max64(a->length + a->front - span_of(a, 1) + 1, 0), a->stride);
        inner.first.along[axis] = first;
        inner.count.along[axis] = max64(min64(end, s->grid.whole.along[axis]) - first, 0);
    }
    return inner;
}

static void set_steps(staging *s, input_place place, const ptrdiff_t steps[BOX_AXES]) {
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        bool by_tap = place == IN_BUFFER && s->by_tap[axis];
        if (place == IN_BUFFER) s->steps[axis] = steps[axis];
        s->apart[place].result[axis] = steps[axis] * (by_tap ? 1 : a->stride);
        s->apart[place].tap[axis] = steps[axis] * (by_tap ? s->grid.each.along[axis] : a->dilation);
    }
}

static bool has_channels_in_lanes(input_need need) {
    return need == VECTORS_OF_CHANNELS || need == TILES_OF_CHANNELS;
}

static void lay_out(staging *s, int innermost, input_need need) {
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        int64_t results = s->grid.each.along[axis], span = span_of(a, results);
        s->by_tap[axis] = a->taps * results < span ||
                          (axis == WIDTH_AXIS && need == VECTORS_OF_COLUMNS && a->stride > 1);
        s->staged.along[axis] = s->by_tap[axis] ? a->taps * results : span;
    }
    s->staged.along[CHANNEL_AXIS] = s->channels;
    extents room = s->staged;
    int width = s->source.width;
    int64_t line = CACHE_LINE / width;
    if (has_channels_in_lanes(need)) room.along[innermost] = round_up(s->channels, line);
    images buffer = dense_images(NULL, width, room, innermost);
    ptrdiff_t apart = buffer.steps[innermost == CHANNEL_AXIS ? WIDTH_AXIS : CHANNEL_AXIS];
    if (apart * width % ALIASED_BYTES == 0) {
        room.along[innermost] += innermost == CHANNEL_AXIS ? line : 1;
        buffer = dense_images(NULL, width, room, innermost);
    }
    set_steps(s, IN_BUFFER, buffer.steps);
    s->bytes = round_up(volume_of(room) * width, CACHE_LINE) + CACHE_LINE; /* for a last vector */
}

void plan_staging(staging *s, extents results, input_need need, int64_t least, int64_t most) {
    const ptrdiff_t *steps = s->source.steps;
    bool is_interleaved = s->channels > 1 && abs64(steps[CHANNEL_AXIS]) < abs64(steps[WIDTH_AXIS]);
    bool channels_last = need == SINGLE_ELEMENTS ? is_interleaved : has_channels_in_lanes(need);
    s->grid = cut_into_boxes(results, most);
    int64_t row_bytes = s->axes[CHANNEL_AXIS].length * s->source.width;
    bool is_readable =
        steps[CHANNEL_AXIS] == 1 &&
        (need == SINGLE_ELEMENTS || (need == VECTORS_OF_CHANNELS && row_bytes % CACHE_LINE == 0));
    box inner = interior_of(s);
    bool is_all = is_readable && volume_of(inner.count) == volume_of(results);
    if (is_all || (is_readable && inner.count.along[WIDTH_AXIS] >= LEAST_INTERIOR)) {
        s->interior = inner;
        set_steps(s, IN_PLACE, steps);
    }
    while (!is_all) {
        lay_out(s, channels_last ? CHANNEL_AXIS : WIDTH_AXIS, need);
        most = volume_of(s->grid.each) * 3 / 4;
        if (s->bytes <= processor_private_cache() / 3 || most < least) break;
        s->grid = cut_into_boxes(results, most);
    }
}

/* `count` is what is left to fill: the valid part of the axes before this one, and all the rest. */
static void stage_axis(const staging *s, const box *b, int axis, images to, images from,
                       extents count) {
    if (axis == BOX_AXES) {
        copy_box(to, from, count);
        return;
    }
    const sliding_axis *a = &s->axes[axis];
    bool by_tap = s->by_tap[axis];
    int64_t step = by_tap ? a->stride : 1, results = b->count.along[axis];
    int64_t length = by_tap ? results : span_of(a, results);
    for (int64_t tap = 0; tap < (by_tap ? a->taps : 1); tap++) {
        int64_t start = b->first.along[axis] * a->stride + tap * a->dilation - a->front;
        int64_t low = min64(ceil_div(max64(-start, 0), step), length);
        int64_t high = min64(max64(ceil_div(max64(a->length - start, 0), step), low), length);
        images piece = images_from(to, axis, tap * s->grid.each.along[axis]);
        if (low > 0) zero_box(piece, with_extent(count, axis, low));
        if (high < length)
            zero_box(images_from(piece, axis, high), with_extent(count, axis, length - high));
        if (low == high) continue;
        images valid = images_from(from, axis, start + low * step);
        if (high - low > 1) valid.steps[axis] *= step;
        stage_axis(s, b, axis + 1, images_from(piece, axis, low), valid,
                   with_extent(count, axis, high - low));
    }
}

int split_box(box_part parts[MAX_BOX_PARTS], const staging *s, box b) {
    int count = 0;
    for (int axis = CHANNEL_AXIS + 1; axis < BOX_AXES; axis++) {
        int64_t *first = &b.first.along[axis], *length = &b.count.along[axis],
                end = *first + *length;
        int64_t start = s->interior.first.along[axis];
        int64_t low = max64(*first, start),
                high = min64(end, start + s->interior.count.along[axis]);
        if (low >= high) {
            parts[count] = (box_part){b, IN_BUFFER};
            return count + 1;
        }
        if (low > *first)
            parts[count++] =
                (box_part){{b.first, with_extent(b.count, axis, low - *first)}, IN_BUFFER};
        if (high < end)
            parts[count++] = (box_part){
                {with_extent(b.first, axis, high), with_extent(b.count, axis, end - high)},
                IN_BUFFER};
        *first = low;
        *length = high - low;
    }
    parts[count] = (box_part){b, IN_PLACE};
    return count + 1;
}

const char *stage_part(char *buffer, const staging *s, const box_part *part) {
    const box *b = &part->b;
    images to = {buffer, s->source.width, {0}}, from = s->source;
    extents count = s->staged;
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        to.steps[axis] = s->steps[axis];
        if (!s->by_tap[axis]) count.along[axis] = span_of(a, b->count.along[axis]);
        if (part->place == IN_PLACE)
            from = images_from(from, axis, b->first.along[axis] * a->stride - a->front);
    }
    if (part->place == IN_PLACE) return from.data;
    stage_axis(s, b, 0, to, from, count);
    return buffer;
}
