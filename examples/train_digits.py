"""Train a classifier of handwritten digits, save it, load it again and predict.

The images are the 8x8 digits of the UCI repository, by E. Alpaydin and C. Kaynak, which come with
scikit-learn: pip install scikit-learn
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import tftensor as tft
from tftensor import nn

BATCH, HELD_OUT = 32, 360


def load_images(device: str) -> tuple[tft.Tensor, tft.Tensor]:
    """Shuffled, with pixels from 0 to 1."""
    try:
        from sklearn.datasets import load_digits
    except ImportError:
        sys.exit("This example takes its images from scikit-learn: pip install scikit-learn")
    pixels, labels = load_digits(return_X_y=True)
    order = tft.rand([len(labels)], seed=0).argsort()
    images = tft.tensor(pixels, tft.float32) / 16
    return images[order].to(device), tft.tensor(labels)[order].to(device)


def classifier(device: str) -> nn.Module:
    layers = nn.Linear(64, 128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, 10)
    return nn.Sequential(*layers).to(device)


@tft.no_grad()
def predict(model: nn.Module, images: tft.Tensor) -> tft.Tensor:
    return model.eval()(images).argmax(1)


def accuracy(model: nn.Module, images: tft.Tensor, labels: tft.Tensor) -> float:
    return float((predict(model, images) == labels).mean())


def train(model: nn.Module, images: tft.Tensor, labels: tft.Tensor, epochs: int) -> None:
    optimizer = tft.optim.AdamW(model.parameters(), lr=5e-3)
    for epoch in range(1, epochs + 1):
        model.train()
        total = 0.0
        for batch in tft.rand([len(labels)]).argsort().to(images.device).split(BATCH):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
            loss.backward()
            optimizer.step()
            total += loss.item() * len(batch)
        print(f"epoch {epoch:2}/{epochs}  loss {total / len(labels):.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="such as cuda or opencl:1")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--save", type=Path, help="keep the model in this .safetensors file")
    parser.add_argument("--export", type=Path, help="write a .tftg file for serve_digits.c")
    options = parser.parse_args()
    if options.export and not options.export.parent.is_dir():
        parser.error("--export needs the name of a file, in a folder that exists")
    if options.save and (options.save.suffix != ".safetensors" or not options.save.parent.is_dir()):
        parser.error("--save needs the name of a .safetensors file, in a folder that exists")

    tft.manual_seed(0)
    try:
        model = classifier(options.device)
    except (RuntimeError, TypeError, ValueError) as error:
        parser.error(f"--device: {error}")
    images, labels = load_images(options.device)
    start = time.perf_counter()
    train(model, images[HELD_OUT:], labels[HELD_OUT:], options.epochs)
    print(f"Trained on {len(labels) - HELD_OUT} images in {time.perf_counter() - start:.2f} s")

    with tempfile.TemporaryDirectory() as folder:
        path = options.save or Path(folder, "digits.safetensors")
        tft.save(path, model.state_dict())
        loaded = classifier(options.device)
        loaded.load_state_dict(tft.load(path))
    print(f"The loaded model reads {predict(loaded, images[:12]).tolist()}")
    print(f"The labels are         {labels[:12].tolist()}")
    score = accuracy(loaded, images[:HELD_OUT], labels[:HELD_OUT])
    print(f"Accuracy on {HELD_OUT} held-out images: {score:.1%}")
    if options.export:
        loaded.to("cpu")
        tft.export(options.export, lambda pixels: predict(loaded, pixels / 16), tft.zeros(1, 64))


if __name__ == "__main__":
    main()
