#include "cpu/boxes.h"

#include "core/scalar.h"
#include "kernels/kernels.h"

images dense_images(char *data, int width, extents e, int innermost) {
    images dense = {data, width, {0}};
    ptrdiff_t step = e.along[innermost];
    for (int axis = BOX_AXES - 1; axis >= 0; axis--) {
        dense.steps[axis] = axis == innermost ? 1 : step;
        if (axis != innermost) step *= e.along[axis];
    }
    return dense;
}

int plan_loops(box_loop loops[BOX_AXES], const images *to, const images *from,
               const extents *count) {
    int sorted = 0, merged = 0;
    for (int axis = BOX_AXES - 1; axis >= 0; axis--) {
        if (count->along[axis] == 1) continue;
        int at = sorted++;
        for (; at > 0 && loops[at - 1].to > to->steps[axis]; at--) loops[at] = loops[at - 1];
        loops[at] = (box_loop){count->along[axis], to->steps[axis], from->steps[axis]};
    }
    for (int i = 0; i < sorted; i++) {
        box_loop *last = &loops[max64(merged - 1, 0)];
        if (merged > 0 && loops[i].to == last->to * last->count &&
            loops[i].from == last->from * last->count)
            last->count *= loops[i].count;
        else
            loops[merged++] = loops[i];
    }
    for (int i = merged; i < BOX_AXES; i++) loops[i] = (box_loop){1, 0, 0};
    return merged;
}

void copy_box(images to, images from, extents count) {
    if (volume_of(count) == 0) return;
    box_loop l[BOX_AXES];
    int loops = plan_loops(l, &to, &from, &count), width = to.width;
    /* The kernel takes the two innermost loops. It transposes quickly if the second is the
     * source's contiguous one. */
    for (int i = 2; i < loops && l[0].to == 1 && l[0].from != 1; i++) {
        if (l[i].from != 1 || l[i].count < 4) continue;
        box_loop second = l[1];
        l[1] = l[i];
        l[i] = second;
    }
    for (ptrdiff_t i = 0; i < l[4].count; i++)
        for (ptrdiff_t j = 0; j < l[3].count; j++)
            for (ptrdiff_t k = 0; k < l[2].count; k++)
                mover(width)->copy(
                    to.data + (i * l[4].to + j * l[3].to + k * l[2].to) * width,
                    (steps){l[1].to, l[0].to},
                    from.data + (i * l[4].from + j * l[3].from + k * l[2].from) * width,
                    (steps){l[1].from, l[0].from}, (size_t)l[1].count, (size_t)l[0].count);
}

void zero_box(images to, extents count) {
    cell zero = {{0, 0}};
    copy_box(to, (images){(char *)&zero, to.width, {0}}, count);
}

void list_offsets(ptrdiff_t *offsets, extents count, const ptrdiff_t strides[BOX_AXES]) {
    int64_t listed = 1;
    offsets[0] = 0;
    for (int axis = BOX_AXES - 1; axis >= 0; listed *= count.along[axis--])
        for (int64_t i = 1; i < count.along[axis]; i++)
            for (int64_t j = 0; j < listed; j++)
                offsets[i * listed + j] = offsets[j] + i * strides[axis];
}

box_grid cut_into_boxes(extents whole, int64_t most) {
    box_grid grid = {.whole = whole};
    for (int axis = BOX_AXES - 1; axis >= 0; axis--) {
        int64_t length = whole.along[axis], each = even_piece(length, most, 1);
        grid.each.along[axis] = each;
        grid.boxes.along[axis] = ceil_div(length, each);
        most = max64(most / length, 1);
    }
    return grid;
}

box box_at(const box_grid *grid, int64_t index) {
    box b;
    for (int axis = BOX_AXES - 1; axis >= 0; axis--) {
        int64_t boxes = grid->boxes.along[axis], each = grid->each.along[axis];
        b.first.along[axis] = boxes > 1 ? index % boxes * each : 0;
        b.count.along[axis] = min64(each, grid->whole.along[axis] - b.first.along[axis]);
        if (boxes > 1) index /= boxes;
    }
    return b;
}
