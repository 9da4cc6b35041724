"""The examples' pretrained models, and their twins in transformers, as work for model_worker.py.

Each function imports all that its library needs, and gives another that loads the model. That gives
the call to time.
"""

import importlib
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "examples"))

Loader = Callable[[], Callable[[], Any]]
PROMPT, DECODED = 64, 16  # tokens
RESNET18 = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
RESNET_NAMES: dict[str, Any] = {
    r"^conv1": "resnet.embedder.embedder.convolution",
    r"^bn1": "resnet.embedder.embedder.normalization",
    r"^fc": "classifier.1",
    r"^layer(\d)": lambda found: f"resnet.encoder.stages.{int(found[1]) - 1}.layers",
    r"conv(\d)": lambda found: f"layer.{int(found[1]) - 1}.convolution",
    r"bn(\d)": lambda found: f"layer.{int(found[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


def transformers(design: str) -> ModuleType:
    importlib.import_module("transformers").logging.set_verbosity_error()
    importlib.import_module("transformers").logging.disable_progress_bar()
    return importlib.import_module(f"transformers.models.{design}.modeling_{design}")


def embedding(xp: Any) -> Loader:
    example = importlib.import_module("embed_sentences")
    folder = example.find_model(example.MODEL)
    tokens = xp.tensor(np.random.default_rng(0).integers(1000, 30_000, (16, 64)))

    def ours() -> Callable[[], Any]:
        encoder = example.Encoder(folder)
        return lambda: encoder(tokens, tokens > 0).numpy()

    def theirs(bert: ModuleType) -> Callable[[], Any]:
        model = bert.BertModel.from_pretrained(folder, add_pooling_layer=False)

        @xp.inference_mode()
        def embed() -> Any:
            mask = tokens > 0
            states = model(tokens, attention_mask=mask).last_hidden_state
            return xp.nn.functional.normalize((states * mask[..., None]).sum(1)).numpy()

        return embed

    return ours if xp.__name__ == "tftensor" else partial(theirs, transformers("bert"))


def decoding(xp: Any, quantize: str | None = None) -> Loader:
    """After a prompt that stays in the cache, each token is the likeliest to follow the last.

    PyTorch's weights are bfloat16 in every case. The prompt repeats itself, so that what follows
    is too certain for rounding to change it.
    """
    example = importlib.import_module("chat")
    prompt = [1000 + 37 * (at % 7) for at in range(PROMPT)]

    def ours() -> Callable[[], Any]:
        model = example.Llama(example.read_checkpoint(example.MODEL), quantize)

        def decode() -> list[int]:
            tokens = list(prompt)
            for _ in range(DECODED):
                tokens.append(int(model.predict(tokens).argmax()))
            return tokens

        return decode

    def theirs(llama: ModuleType) -> Callable[[], Any]:
        model = llama.LlamaForCausalLM.from_pretrained(example.MODEL, dtype=xp.bfloat16)
        cache = llama.DynamicCache(config=model.config)
        with xp.inference_mode():
            model(xp.tensor([prompt[:-1]]), cache=cache)

        @xp.inference_mode()
        def decode() -> list[int]:
            tokens = list(prompt)
            for _ in range(DECODED):
                logits = model(xp.tensor([tokens[-1:]]), cache=cache).logits
                tokens.append(int(logits.argmax()))
            cache.crop(-DECODED)
            return tokens

        return decode

    return ours if xp.__name__ == "tftensor" else partial(theirs, transformers("llama"))


def resnet_twin(weights: dict[str, Any], **design: Any) -> Any:
    """transformers' ResNet, holding weights that have timm's names."""
    resnet = transformers("resnet")
    config = resnet.ResNetConfig(num_labels=len(weights["fc.bias"]), **design)
    model, renamed = resnet.ResNetForImageClassification(config), {}
    for stored, weight in weights.items():
        name = stored
        for pattern, replacement in RESNET_NAMES.items():
            name = re.sub(pattern, replacement, name)
        renamed[name] = weight
    model.load_state_dict(renamed)
    return model.eval().requires_grad_(False)


def classifying(xp: Any, batch: int) -> Loader:
    """Both have their images and weights channels-last, which is the faster layout."""
    example = importlib.import_module("classify_image")
    pixels = np.random.default_rng(0).standard_normal((batch, 224, 224, 3), np.float32)
    images = xp.tensor(pixels).permute(0, 3, 1, 2)

    def ours() -> Callable[[], Any]:
        model = example.ResNet()
        return lambda: model(images).numpy()

    def theirs() -> Callable[[], Any]:
        path = example.need(example.MODEL, "model.safetensors")
        model = resnet_twin(
            importlib.import_module("safetensors.torch").load_file(path), **RESNET18
        )
        model.to(memory_format=xp.channels_last)
        return lambda: xp.inference_mode()(model)(images).logits.numpy()

    if xp.__name__ == "tftensor":
        return ours
    transformers("resnet")
    return theirs


CASES: dict[str, Callable[[Any], Loader]] = {
    "MiniLM, 16 sentences of 64 tokens": embedding,
    "ResNet-18, 1 image": partial(classifying, batch=1),
    "ResNet-18, 8 images": partial(classifying, batch=8),
    **{
        f"SmolLM2 in {form or 'bfloat16'}, {DECODED} tokens": partial(decoding, quantize=form)
        for form in (None, "q8_0", "q4_0")
    },
}
