#include "cpu/conv_staging.h"

#include "runtime/processor.h"

enum { ALIASED_BYTES = 1024 }; /* rows a multiple of this apart share a few sets of the cache */

static int64_t span_of(const sliding_axis *a, int64_t results) {
    return (results - 1) * a->stride + (a->taps - 1) * a->dilation + 1;
}

static bool is_padded(const staging *s) {
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        if (a->front > 0 || span_of(a, s->grid.whole.along[axis]) - a->front > a->length)
            return true;
    }
    return false;
}

static void set_steps(staging *s, const ptrdiff_t steps[BOX_AXES]) {
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        s->steps[axis] = steps[axis];
        s->result_steps[axis] = steps[axis] * (s->by_tap[axis] ? 1 : a->stride);
        s->tap_steps[axis] =
            steps[axis] * (s->by_tap[axis] ? s->grid.each.along[axis] : a->dilation);
    }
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
    if (need == VECTORS_OF_CHANNELS) room.along[innermost] = round_up(s->channels, line);
    images buffer = dense_images(NULL, width, room, innermost);
    ptrdiff_t apart = buffer.steps[innermost == CHANNEL_AXIS ? WIDTH_AXIS : CHANNEL_AXIS];
    if (apart * width % ALIASED_BYTES == 0) {
        room.along[innermost] += innermost == CHANNEL_AXIS ? line : 1;
        buffer = dense_images(NULL, width, room, innermost);
    }
    set_steps(s, buffer.steps);
    s->bytes = round_up(volume_of(room) * width, CACHE_LINE) + CACHE_LINE; /* for a last vector */
}

void plan_staging(staging *s, extents results, input_need need, int64_t least, int64_t most) {
    const ptrdiff_t *steps = s->source.steps;
    bool is_interleaved = s->channels > 1 && abs64(steps[CHANNEL_AXIS]) < abs64(steps[WIDTH_AXIS]);
    bool channels_last = need == SINGLE_ELEMENTS ? is_interleaved : need == VECTORS_OF_CHANNELS;
    s->grid = cut_into_boxes(results, most);
    s->in_place = need == SINGLE_ELEMENTS && steps[CHANNEL_AXIS] == 1 && !is_padded(s);
    if (s->in_place) set_steps(s, steps);
    while (!s->in_place) {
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

const char *stage_box(char *buffer, const staging *s, const box *b) {
    images to = {buffer, s->source.width, {0}}, from = s->source;
    for (int axis = 0; axis < BOX_AXES; axis++) {
        const sliding_axis *a = &s->axes[axis];
        to.steps[axis] = s->steps[axis];
        if (s->in_place)
            from = images_from(from, axis, b->first.along[axis] * a->stride - a->front);
    }
    if (s->in_place) return from.data;
    stage_axis(s, b, 0, to, from,
               with_extent(s->staged, CHANNEL_AXIS, b->count.along[CHANNEL_AXIS]));
    return buffer;
}
