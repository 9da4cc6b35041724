"""Chat with a pretrained language model of Llama's design, by default SmolLM2.

tftensor does all the arithmetic. Three small packages fetch the model and prepare the text:
pip install huggingface_hub tokenizers jinja2
"""

import argparse
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import tftensor as tft
from tftensor.nn import functional as F

try:
    from chat_models import Checkpoint, read_checkpoint
    from jinja2 import TemplateError
    from jinja2.sandbox import SandboxedEnvironment
    from tokenizers.decoders import DecodeStream
except ImportError as error:
    sys.exit(f"{error}. This example needs: pip install huggingface_hub tokenizers jinja2")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHUNK = 256  # the tokens of a prompt that are read at once


class Span(NamedTuple):
    """What every layer needs to know of the tokens that are being read."""

    count: int
    rotations: tft.Tensor  # a matrix for each
    mask: tft.Tensor  # which tokens each may look at
    new: tft.Tensor  # their part of the cache, by token and then by head
    known: tft.Tensor  # the cache up to the last of them


class Llama:
    """Computes in float32, straight from the weights in the mapped file, whatever their dtype."""

    def __init__(self, checkpoint: Checkpoint, quantize: str | None = None) -> None:
        self.checkpoint, self.weights = checkpoint, dict(checkpoint.weights)
        for name, weight in self.weights.items():
            if len(weight.shape) == 1:
                self.weights[name] = weight.astype(tft.float32)
            elif quantize and isinstance(weight, tft.Tensor):
                # The two tables of tokens suffer most from 4 bits, so they keep 8.
                format = quantize if name.startswith("blk.") else "q8_0"
                self.weights[name] = tft.quantize(weight, format)
        self.weights.setdefault("output.weight", self.weights["token_embd.weight"])

        # A position turns each pair of a head's features, which is one product with a matrix.
        self.width = 2 * len(checkpoint.frequencies)
        rows = tft.eye(self.width)
        first, second = (rows[::2], rows[1::2]) if checkpoint.adjacent_pairs else rows.chunk(2)
        self.quarter_turn = first.T @ second - second.T @ first
        self.frequencies = checkpoint.frequencies @ (first + second)

        self.layers = sum(name.endswith("attn_q.weight") for name in self.weights)
        self.key_heads = self.weights["blk.0.attn_k.weight"].shape[0] // self.width
        self.cache = tft.zeros((self.layers, 2, self.key_heads, 0, self.width))  # keys, values
        self.seen: list[int] = []  # the tokens that are in the cache

    def linear(self, x: tft.Tensor, name: str) -> tft.Tensor:
        return F.linear(x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def norm(self, x: tft.Tensor, name: str) -> tft.Tensor:
        weight = self.weights[f"{name}.weight"]
        return F.rms_norm(x, weight.shape, weight, self.checkpoint.epsilon)

    def attend(self, x: tft.Tensor, layer: int, span: Span) -> tft.Tensor:
        by_head = (span.count, -1, self.width)
        query = self.linear(x, f"blk.{layer}.attn_q").reshape(by_head) @ span.rotations
        span.new[layer, 0] = self.linear(x, f"blk.{layer}.attn_k").reshape(by_head) @ span.rotations
        span.new[layer, 1] = self.linear(x, f"blk.{layer}.attn_v").reshape(by_head)
        keys, values = span.known[layer, 0], span.known[layer, 1]
        if span.count == 1:  # as rows of one query, the heads that share keys read them once
            query = query.reshape(self.key_heads, -1, self.width)
            mixed = F.scaled_dot_product_attention(query, keys, values)
        else:
            mixed = F.scaled_dot_product_attention(
                query.transpose(0, 1), keys, values, span.mask, enable_gqa=True
            ).transpose(0, 1)
        return self.linear(mixed.reshape(span.count, -1), f"blk.{layer}.attn_output")

    def span(self, start: int, end: int) -> Span:
        if end > self.cache.shape[3]:
            self.cache = F.pad(self.cache[..., :start, :], (0, 0, 0, 2 * end - start))
        positions = tft.arange(start, end)[:, None]
        angles = (positions * self.frequencies)[:, None]
        return Span(
            count=end - start,
            rotations=angles.cos() * tft.eye(self.width) + angles.sin() * self.quarter_turn,
            mask=tft.arange(end) <= positions,
            new=self.cache[..., start:end, :].transpose(2, 3),
            known=self.cache[..., :end, :],
        )

    def read(self, tokens: list[int]) -> tft.Tensor:
        """The final state of each token. They follow those that it has seen."""
        span = self.span(len(self.seen), len(self.seen) + len(tokens))
        x = F.embedding(tokens, self.weights["token_embd.weight"]).astype(tft.float32)
        for layer in range(self.layers):
            x = x + self.attend(self.norm(x, f"blk.{layer}.attn_norm"), layer, span)
            normed = self.norm(x, f"blk.{layer}.ffn_norm")
            gate = F.silu(self.linear(normed, f"blk.{layer}.ffn_gate"))
            wide = gate * self.linear(normed, f"blk.{layer}.ffn_up")
            x = x + self.linear(wide, f"blk.{layer}.ffn_down")
        self.seen += tokens
        return x

    def logits(self, states: tft.Tensor) -> tft.Tensor:
        return self.linear(self.norm(states, "output_norm"), "output")

    def predict(self, tokens: list[int]) -> tft.Tensor:
        """The logits of the token after all these. It reads only those that are not cached."""
        if len(tokens) > self.checkpoint.context:
            raise ValueError(f"the model can hold only {self.checkpoint.context} tokens")
        shared = min(len(self.seen), len(tokens) - 1)
        while self.seen[:shared] != tokens[:shared]:
            shared -= 1
        del self.seen[shared:]
        for start in range(shared, len(tokens), CHUNK):
            states = self.read(tokens[start : start + CHUNK])
        return self.logits(states[-1])


def sample(logits: tft.Tensor, temperature: float, top_k: int, top_p: float) -> int:
    if temperature < 1e-6:  # dividing by less could overflow
        return int(logits.argmax())
    best, tokens = logits.topk(min(top_k, len(logits)))
    chances = (best / temperature).softmax(0)
    likelier = chances.cumsum(0) - chances
    return int(tokens[int(chances.where(likelier <= top_p, 0).multinomial(1)[0])])


def reply(model: Llama, messages: list[dict[str, str]], options: argparse.Namespace) -> str:
    """Prints the text as it comes, and then the speed."""
    checkpoint, tokenizer = model.checkpoint, model.checkpoint.tokenizer
    jinja = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    prompt = jinja.from_string(checkpoint.template, checkpoint.marks).render(
        messages=messages, add_generation_prompt=True
    )
    prompt = prompt.encode(errors="replace").decode()  # what was typed may be no valid UTF-8
    tokens = tokenizer.encode(prompt, add_special_tokens=False).ids
    stream, text, times = DecodeStream(skip_special_tokens=True), "", [time.perf_counter()]
    for _ in range(options.tokens):
        logits = model.predict(tokens)
        tokens.append(sample(logits, options.temperature, options.top_k, options.top_p))
        times.append(time.perf_counter())
        if tokenizer.id_to_token(tokens[-1]) == checkpoint.marks["eos_token"]:
            break
        piece = stream.step(tokenizer, tokens[-1]) or ""  # a character may take several tokens
        print(piece, end="", flush=True)
        text += piece
    print(flush=True)
    speed = f"the first token took {times[1] - times[0]:.2f} s"
    if more := len(times) - 2:
        speed += f", and {more} more came at {more / (times[-1] - times[1]):.1f} tokens/s"
    print(f"[{speed}]", file=sys.stderr)
    return text


def typed_lines() -> Iterator[str]:
    while True:
        print("> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        if line.strip():
            yield line.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="*", help="default: a conversation, until Ctrl-D")
    parser.add_argument("--model", default=MODEL, help="a name on Hugging Face, folder or .gguf")
    parser.add_argument("--quantize", choices=["q8_0", "q4_0"], help="the weights, as they load")
    parser.add_argument("--system", help="instructions for the model")
    parser.add_argument("--tokens", type=int, default=512, help="the most in one reply")
    parser.add_argument("--temperature", type=float, default=0.4, help="0 takes the likeliest")
    parser.add_argument("--top-k", type=int, default=50, help="draw from this many tokens")
    parser.add_argument("--top-p", type=float, default=0.9, help="and from this much probability")
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    if not (options.tokens > 0 < options.top_k and options.temperature >= 0 <= options.top_p):
        parser.error("--tokens and --top-k must be above 0, --temperature and --top-p at least 0")
    messages = [{"role": "system", "content": options.system}] if options.system else []
    try:
        tft.manual_seed(time.time_ns() if options.seed is None else options.seed)
        model = Llama(read_checkpoint(options.model), options.quantize)
        for question in [" ".join(options.prompt)] if options.prompt else typed_lines():
            messages.append({"role": "user", "content": question})
            messages.append({"role": "assistant", "content": reply(model, messages, options)})
    except (OSError, ValueError, OverflowError, TemplateError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyboardInterrupt:
        print()


if __name__ == "__main__":
    main()
