"""Norms, padding, pooling and resizing of x, of shape (N, 4, 7, 9). w and b have shape (4,)."""

NORMS = [
    "F.batch_norm(x, None, None, w, b, True)",
    "F.batch_norm(x, b, w * w, w, b, eps=0.1)",
    "F.group_norm(x, 2, w, b)",
    "F.instance_norm(x, weight=w)",
    "F.instance_norm(x, b, w * w, use_input_stats=False)",
    "F.rms_norm(x, (7, 9), eps=0.01)",
]
# These keep the rank, and so the memory format.
IMAGES = [
    "F.pad(x, (1, 2, -1, 3), value=1.5)",
    "F.pad(x, (8, -2, 1, 3), 'reflect')",
    "F.pad(x, (11, -2, -1, 3), 'replicate')",
    "F.pad(x, (3, -2, -1, 6), 'circular')",
    "F.pixel_shuffle(x, 2)",
    "F.max_pool2d(x, 2)",
    "F.max_pool2d(x, (3, 2), 2, 1, (1, 3), True)",
    "F.adaptive_max_pool2d(x, (3, None))",
    "F.avg_pool2d(x, 3)",
    "F.avg_pool2d(x, 4, 3, 1, True)",
    "F.avg_pool2d(x, (2, 3), 2, 1, True, False)",
    "F.avg_pool2d(x, 3, 1, 1, divisor_override=5)",
    "F.adaptive_avg_pool2d(x, (5, 11))",
    "F.adaptive_avg_pool2d(x, 1)",
    "F.interpolate(x, scale_factor=2)",
    "F.interpolate(x, (5, 13), mode='nearest-exact')",
    "F.interpolate(x, (4, 6), mode='area')",
    "F.interpolate(x, scale_factor=(1.5, 0.6), mode='bilinear')",
    "F.interpolate(x, (10, 4), mode='bicubic')",
]
OTHERS = [
    "x.unfold(2, 3, 2)",
    "F.unfold(x, (2, 3), (2, 1), (1, 2), 2)",
    "F.fold(x.flatten(2), (6, 8), 2, padding=1)",
    "F.max_pool1d(x.flatten(2), 5, 3, 2, ceil_mode=True)",
    "F.avg_pool1d(x.flatten(2), 4, 3, 2)",
    "F.adaptive_avg_pool1d(x.flatten(2), 10)",
    "F.adaptive_max_pool1d(x.flatten(2), 10)",
    "F.interpolate(x.flatten(2), 20, mode='linear', align_corners=True)",
]
POSITIONS = [
    "F.max_pool2d(x, 3, 2, 1, 2, True, True)[1]",
    "F.max_pool1d(x.flatten(2), 4, return_indices=True)[1]",
    "F.adaptive_max_pool2d(x, (4, 2), True)[1]",
]
SOURCES = NORMS + IMAGES + OTHERS + POSITIONS


def image(rng, samples=2):
    """Every float dtype holds these values exactly, and there are ties among them."""
    return rng.integers(-40, 40, (samples, 4, 7, 9)) / 8


def evaluate(source, xp, x):
    w, b = x.new_tensor([1.0, -2.0, 0.5, 3.0]), x.new_tensor([0.0, 1.0, -0.25, 2.0])
    return eval(source, {"F": xp.nn.functional, "x": x, "w": w, "b": b})
