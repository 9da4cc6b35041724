"""Layers of neural networks, beside PyTorch.

`F` is the library's `nn.functional`. The worker defines `gradient`, `recurrent` and `quantized`.
"""

from case import Shape, add


def layer(
    group: str, name: str, shapes: list[Shape], expression: str, dtype: str = "float32"
) -> None:
    add(group, name, shapes, expression, None, dtype=dtype, low=-1, high=1)


def and_backward(group: str, name: str, shapes: list[Shape], expression: str) -> None:
    """Also with the gradient of the first input."""
    layer(group, name, shapes, expression)
    layer(group, f"{name}, backward", shapes, f"gradient(xp, lambda a: {expression}, a)")


def images() -> None:
    def both_formats(name: str, shape: tuple[int, int, int, int], expression: str) -> None:
        n, c, h, w = shape
        and_backward("images", name, [shape, c], expression.format("a"))
        last = expression.format("a.permute(0, 3, 1, 2)")
        and_backward("images", f"{name} last", [(n, h, w, c), c], last)

    both_formats("max pool 3x3", (8, 64, 112, 112), "F.max_pool2d({}, 3, 2, 1)")
    both_formats("avg pool 2x2", (8, 128, 56, 56), "F.avg_pool2d({}, 2)")
    both_formats("global avg pool", (8, 512, 7, 7), "F.adaptive_avg_pool2d({}, 1)")
    both_formats("nearest 2x", (4, 128, 40, 40), "F.interpolate({}, scale_factor=2)")
    both_formats(
        "bilinear 2x", (1, 64, 128, 128), "F.interpolate({}, scale_factor=2, mode='bilinear')"
    )
    both_formats("reflect pad", (4, 256, 32, 32), "F.pad({}, (1, 1, 1, 1), 'reflect')")
    both_formats("batch norm", (32, 64, 28, 28), "F.batch_norm({}, None, None, b, b, True)")
    both_formats("group norm", (2, 320, 64, 64), "F.group_norm({}, 32, b, b)")


def convolutions() -> None:
    def both_formats(name: str, x: tuple[int, ...], weight: Shape, call: str) -> None:
        last = (x[0], *x[2:], x[1]), call.format("a.permute(0, 3, 1, 2)")
        for label, (shape, expression) in {
            name: (x, call.format("a")),
            f"{name} last": last,
        }.items():
            and_backward("conv", label, [shape, weight], expression)
            of_weight = f"gradient(xp, lambda b: {expression}, b)"
            layer("conv", f"{label}, weight", [shape, weight], of_weight)

    padded = "F.conv2d({}, b, padding=1)"
    both_formats("3x3 64x56", (1, 64, 56, 56), (64, 64, 3, 3), padded)
    both_formats("3x3 8x256x14", (8, 256, 14, 14), (256, 256, 3, 3), padded)
    both_formats("3x3 stride 2", (4, 128, 28, 28), (256, 128, 3, 3), "F.conv2d({}, b, None, 2, 1)")
    both_formats("7x7 stem", (1, 3, 224, 224), (64, 3, 7, 7), "F.conv2d({}, b, None, 2, 3)")
    both_formats("1x1", (1, 256, 56, 56), (64, 256, 1, 1), "F.conv2d({}, b)")
    grouped = "F.conv2d({{}}, b, padding=1, groups={})"
    both_formats("depthwise", (1, 144, 56, 56), (144, 1, 3, 3), grouped.format(144))
    both_formats("32 groups", (2, 256, 28, 28), (256, 8, 3, 3), grouped.format(32))
    both_formats(
        "transposed", (8, 128, 16, 16), (128, 64, 4, 4), "F.conv_transpose2d({}, b, None, 2, 1)"
    )
    and_backward("conv", "1-d 80x3000", [(1, 80, 3000), (384, 80, 3)], "F.conv1d(a, b, padding=1)")


def half_weights() -> None:
    for dtype in ("float16", "bfloat16"):
        for rows, depth, columns in ((1, 1024, 16_384), (8, 576, 1536), (128, 576, 1536)):
            shapes: list[Shape] = [(rows, depth), (columns, depth)]
            layer("weights", f"linear {rows}x{depth}x{columns}", shapes, "F.linear(a, b)", dtype)


def attention() -> None:
    call = "F.scaled_dot_product_attention(a, b, c, {})"
    and_backward(
        "attention", "causal 12x1024x64", [(1, 12, 1024, 64)] * 3, call.format("is_causal=True")
    )
    and_backward(
        "attention",
        "masked 16x12x64x32",
        [*[(16, 12, 64, 32)] * 3, (16, 1, 1, 64)],
        call.format("d"),
    )
    for dtype in ("float32", "bfloat16"):
        shapes: list[Shape] = [(1, 9, 1, 64), *[(1, 3, 1024, 64)] * 2]
        layer("attention", "one query, grouped", shapes, call.format("enable_gqa=True"), dtype)
    layer(
        "attention",
        "one query, one head",
        [(1, 1, 1, 64), *[(1, 1, 16_384, 64)] * 2],
        call.format(""),
    )
    layer("attention", "rms_norm 512x768", [(512, 768), 768], "F.rms_norm(a, (768,), b, 1e-5)")


def recurrences() -> None:
    for kind in ("LSTM", "GRU"):
        for shape, units in (((200, 1, 40), 128), ((100, 32, 32), 64), ((50, 64, 256), 256)):
            name = f"{kind} {'x'.join(map(str, shape))} to {units}"
            and_backward(
                "recurrent", name, [shape], f"recurrent(xp, {kind!r}, {shape[2]}, {units})(a)[0]"
            )


def quantized_weights() -> None:
    """PyTorch has neither format, so it gets the same values in bfloat16."""
    for form in ("q8_0", "q4_0"):
        for rows, depth, columns in (
            (1, 576, 1536), (1, 4096, 11_008), (8, 576, 1536), (8, 2048, 8192), (128, 2048, 2048),
        ):  # fmt: skip
            expression = f"F.linear(a, quantized(xp, {form!r}, ({columns}, {depth})))"
            name = f"{form} {rows}x{depth}x{columns}"
            layer("quantized", name, [(rows, depth)], expression, "bfloat16")


FAMILIES = (convolutions, half_weights, quantized_weights, images, attention, recurrences)
