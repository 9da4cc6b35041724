"""The perplexity of examples/chat.py's model in float32 and in each quantised form.

The text is cut into windows that are read apart, and every token but a window's first is scored.
"""

import argparse
import math
import sys
from pathlib import Path
from pydoc_data.topics import topics

import tftensor as tft

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))

from chat import MODEL, Llama
from chat_models import read_checkpoint

WINDOW, STEP = 512, 128
TEXT = "\n".join(topics[name] for name in sorted(topics))  # Python's language reference


def perplexity(model: Llama, tokens: list[int]) -> float:
    losses = []
    for start in range(0, len(tokens) - 1, WINDOW):
        window = tokens[start : start + WINDOW]
        model.seen.clear()
        for at in range(0, len(window) - 1, STEP):
            following = window[at + 1 : at + 1 + STEP]
            logits = model.read(window[at : at + len(following)], len(following))
            losses += tft.nn.functional.cross_entropy(logits, following, reduction="none").tolist()
    return math.exp(math.fsum(losses) / len(losses))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help=".gguf files of the same model, to add")
    parser.add_argument("--model", default=MODEL, help="a name on Hugging Face, folder or .gguf")
    parser.add_argument("--text", type=Path, help="default: Python's language reference")
    parser.add_argument("--tokens", type=int, default=16 * WINDOW, help="from the text's start")
    options = parser.parse_args()
    original = read_checkpoint(options.model)
    text = options.text.read_text("utf-8") if options.text else TEXT
    tokens = original.tokenizer.encode(text, add_special_tokens=False).ids[: options.tokens]
    if len(tokens) < 2:
        parser.error("it takes at least 2 tokens")

    exact = perplexity(Llama(original), tokens)
    print(f"| Weights | Perplexity | Change |\n| --- | --- | --- |\n| float32 | {exact:.3f} | |")
    for form in ("bfloat16", "q8_0", "q4_0", *options.files):
        if form in options.files:
            model = Llama(read_checkpoint(form))
        else:
            model = Llama(original, rounds=True) if form == "bfloat16" else Llama(original, form)
        found = perplexity(model, tokens)
        print(f"| {Path(form).name} | {found:.3f} | {found / exact - 1:+.2%} |", flush=True)


if __name__ == "__main__":
    main()
