"""Embed sentences with a pretrained MiniLM, and show which are closest in meaning.

tftensor does all the arithmetic. Two small packages fetch the model and cut the text into tokens:
pip install huggingface_hub tokenizers
"""

import argparse
import json
import math
import sys
from pathlib import Path

import tftensor as tft
from tftensor.nn import functional as F

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
MOST_TOKENS = 256  # where the model's authors cut a text off
BATCH = 32
SENTENCES = [
    "The cat sleeps on the sofa.",
    "Interest rates rose again this quarter.",
    "A kitten is napping on the couch.",
    "How do I multiply two matrices?",
    "The central bank made borrowing more expensive.",
    "What is the rule for a matrix product?",
]


def find_model(name: str) -> Path:
    """A folder as it is, or a name on the Hugging Face hub, which is downloaded once."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        from huggingface_hub import snapshot_download

        folder = Path(snapshot_download(name, allow_patterns=list(FILES)))
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise FileNotFoundError(f"{folder} lacks {', '.join(missing)}")
    return folder


class Encoder:
    """A BERT encoder, which computes straight from the weights in the mapped file."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        design = [self.config.get(key) for key in ("model_type", "hidden_act")]
        design.append(self.config.get("position_embedding_type", "absolute"))
        if design != ["bert", "gelu", "absolute"]:
            raise ValueError(f"only BERT with GELU and absolute positions will do, not {design}")
        weights = tft.load(folder / "model.safetensors")
        self.weights = {name.removeprefix("bert."): w.to(device) for name, w in weights.items()}

    def pair(self, name: str) -> tuple[tft.Tensor, tft.Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: tft.Tensor, name: str) -> tft.Tensor:
        return F.linear(x, *self.pair(name))

    def norm(self, x: tft.Tensor, name: str) -> tft.Tensor:
        return x.layer_norm(
            x.shape[-1], *self.pair(f"{name}.LayerNorm"), self.config["layer_norm_eps"]
        )

    def attend(self, x: tft.Tensor, penalty: tft.Tensor, name: str) -> tft.Tensor:
        batch, length, _ = x.shape
        heads = self.config["num_attention_heads"]
        query, key, value = (
            self.linear(x, f"{name}.{part}").reshape(batch, length, heads, -1).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attention = (query @ key.mT * key.shape[-1] ** -0.5 + penalty).softmax(-1)
        return (attention @ value).transpose(1, 2).reshape(x.shape)

    def layer(self, x: tft.Tensor, penalty: tft.Tensor, name: str) -> tft.Tensor:
        mixed = self.attend(x, penalty, f"{name}.attention.self")
        mixed = self.linear(mixed, f"{name}.attention.output.dense")
        x = self.norm(x + mixed, f"{name}.attention.output")
        wide = self.linear(x, f"{name}.intermediate.dense").gelu_()
        return self.norm(x + self.linear(wide, f"{name}.output.dense"), f"{name}.output")

    def __call__(self, tokens: tft.Tensor, is_text: tft.Tensor) -> tft.Tensor:
        """One vector of length 1 for each row of tokens. `is_text` is false for padding."""
        words, positions, types = (
            self.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        x = F.embedding(tokens, words) + (positions[: tokens.shape[1]] + types[0])
        x = self.norm(x, "embeddings")
        penalty = tft.where(is_text, 0.0, -math.inf)[:, None, None, :]
        for number in range(self.config["num_hidden_layers"]):
            x = self.layer(x, penalty, f"encoder.layer.{number}")
        total = x.where(is_text[..., None], 0).sum(1)
        return total / tft.linalg.vector_norm(total, axis=1, keepdims=True)


def embed(sentences: list[str], model: str = MODEL, device: str = "cpu") -> tft.Tensor:
    from tokenizers import Tokenizer

    folder = find_model(model)
    encoder, tokenizer = (
        Encoder(folder, device),
        Tokenizer.from_file(str(folder / "tokenizer.json")),
    )
    tokenizer.enable_truncation(min(MOST_TOKENS, encoder.config["max_position_embeddings"]))
    tokenizer.enable_padding()
    parts = []
    for start in range(0, len(sentences), BATCH):
        batch = tokenizer.encode_batch(sentences[start : start + BATCH])
        tokens = tft.tensor([row.ids for row in batch], device=device)
        is_text = tft.tensor([row.attention_mask for row in batch], device=device) > 0
        parts.append(encoder(tokens, is_text))
    return tft.concat(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument("--model", default=MODEL, help="a name on Hugging Face, or a folder")
    parser.add_argument("--device", default="cpu", help="such as cuda or opencl:1")
    parser.add_argument("--save", help="write the embeddings to this .npy file")
    options = parser.parse_args()
    try:
        vectors = embed(options.sentences, options.model, options.device)
        if options.save:
            tft.save(options.save, vectors)
    except ImportError as error:
        sys.exit(f"{error}. This example needs: pip install huggingface_hub tokenizers")
    except (OSError, ValueError, RuntimeError) as error:
        sys.exit(f"{parser.prog}: {error}")

    print(f"The embeddings have shape {vectors.shape}")
    for row, sentence in enumerate(options.sentences if len(vectors) > 1 else []):
        similarity = vectors @ vectors[row]
        similarity[row] = -math.inf
        nearest = int(similarity.argmax())
        print(f"{sentence}\n    {similarity[nearest]:.2f}  {options.sentences[nearest]}")


if __name__ == "__main__":
    main()
