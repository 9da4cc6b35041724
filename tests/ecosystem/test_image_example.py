"""examples/classify_image.py, against transformers' ResNet with the same weights."""

import json
import re
import sys
from importlib.resources import files

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image
from safetensors.torch import load_file, save_file
from support import ROOT, run_example

sys.path += [str(ROOT / "examples"), str(ROOT / "benchmarks")]

from classify_image import MODEL, ResNet, read_image
from model_files import need
from pretrained import RESNET18, resnet_twin

import tftensor as tft

PHOTOS = files("sklearn.datasets.images")
FLOWER = PHOTOS / "flower.jpg"


@pytest.fixture(scope="module")
def reference():
    return resnet_twin(load_file(need(MODEL, "model.safetensors")), **RESNET18)


def assert_same_logits(model, reference, images):
    expected = reference(torch.tensor(images.numpy())).logits.numpy()
    np.testing.assert_allclose(model(images).numpy(), expected, rtol=0, atol=1e-4, strict=True)


def test_logits_match_transformers(reference):
    model = ResNet()
    images = [model.prepare(read_image(PHOTOS / name)) for name in ("flower.jpg", "china.jpg")]
    assert_same_logits(model, reference, images[0])
    assert_same_logits(model, reference, tft.concat(images))


def test_bottlenecks_and_labels_from_a_folder(tmp_path):
    generator, weights = torch.Generator().manual_seed(0), {}

    def draw(*shape):
        return torch.randn(shape, generator=generator)

    def add(convolution, norm, outputs, inputs, side):
        weights[f"{convolution}.weight"] = draw(outputs, inputs, side, side) / side / inputs**0.5
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{part}"] = draw(outputs).abs() + 0.5
        weights[f"{norm}.running_mean"] -= 1

    add("conv1", "bn1", 8, 3, 7)
    for block, inputs, outputs in (("layer1.0", 8, 16), ("layer2.0", 16, 32), ("layer2.1", 32, 32)):
        add(f"{block}.conv1", f"{block}.bn1", outputs // 4, inputs, 1)
        add(f"{block}.conv2", f"{block}.bn2", outputs // 4, outputs // 4, 3)
        add(f"{block}.conv3", f"{block}.bn3", outputs, outputs // 4, 1)
        if inputs != outputs:
            add(f"{block}.downsample.0", f"{block}.downsample.1", outputs, inputs, 1)
    weights |= {"fc.weight": draw(3, 32) / 32, "fc.bias": draw(3)}
    save_file(weights, tmp_path / "model.safetensors")
    config = json.loads(need(MODEL, "config.json").read_bytes()) | {"architecture": "resnet50"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    reference = resnet_twin(weights, embedding_size=8, depths=[1, 2], hidden_sizes=[16, 32])
    assert_same_logits(ResNet(str(tmp_path)), reference, tft.randn((2, 3, 37, 50), seed=0))

    command = ["classify_image.py", FLOWER, "--model", tmp_path]
    assert "1000 labels for 3 classes" in run_example(*command, succeeds=False)
    (tmp_path / "labels.txt").write_text("ant\nbee\ncat\n")
    printed = run_example(*command, "--labels", tmp_path / "labels.txt")
    assert sorted(re.findall(r"%  (\w+)", printed)) == ["ant", "bee", "cat"]


def test_the_likeliest_classes_are_printed(reference):
    model = ResNet()
    image = torch.tensor(model.prepare(read_image(FLOWER)).numpy())
    chances, classes = reference(image).logits[0].softmax(0).topk(2)
    lines = re.findall(r"([\d.]+)%  (.*)", run_example("classify_image.py", FLOWER, "--top", 2))
    labels = model.labels(None)
    assert (labels[0], labels[985]) == ("tench, Tinca tinca", "daisy")
    assert [label for _, label in lines] == [labels[number] for number in classes]
    assert [float(share) for share, _ in lines] == pytest.approx(100 * chances.numpy(), abs=0.06)


def test_the_middle_is_kept_and_normalised():
    image = Image.new("RGB", (900, 300), "blue")
    image.paste("red", (300, 0, 600, 300))
    red = (np.array([1, 0, 0]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = np.broadcast_to(red[:, None, None], (1, 3, 224, 224))
    np.testing.assert_allclose(ResNet().prepare(image).numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("mode", "stored", "seen"),
    [
        ("L", 90, (90, 90, 90)),
        ("I;16", 0x4000, (64, 64, 64)),
        ("RGBA", (9, 9, 9, 0), (255, 255, 255)),
        ("CMYK", (255, 0, 0, 0), (0, 255, 255)),
    ],
)
def test_colours(mode, stored, seen, tmp_path):
    Image.new(mode, (2, 1), stored).save(tmp_path / "image.tiff")
    assert read_image(tmp_path / "image.tiff").getpixel((0, 0)) == seen


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "image.jpg", exif=exif)
    assert read_image(tmp_path / "image.jpg").size == (20, 40)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "not an image"),
        (b"<html></html>", "not an image"),
        (FLOWER.read_bytes()[:30_000], "truncated"),
        (b"P6 50000 50000 255 ", "exceeds limit"),
    ],
    ids=["missing", "empty", "text", "cut short", "huge"],
)
def test_a_bad_file_is_refused_in_a_line(content, message, tmp_path):
    if content is not None:
        (tmp_path / "image.jpg").write_bytes(content)
    printed = run_example("classify_image.py", tmp_path / "image.jpg", succeeds=False)
    assert re.fullmatch(f"classify_image.py: .*image.jpg.*{message}.*\n", printed)
