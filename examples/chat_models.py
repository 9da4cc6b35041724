"""Reading a language model for chat.py, from Hugging Face's files or from one .gguf file."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model_files import find, need, require
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

import tftensor as tft

DESIGNS = ("llama", "qwen2")
GGUF_NAMES = {
    "model.embed_tokens": "token_embd", "model.norm": "output_norm", "lm_head": "output",
    "model.layers": "blk", "input_layernorm": "attn_norm", "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q", "self_attn.k_proj": "attn_k", "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output", "mlp.gate_proj": "ffn_gate", "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}  # fmt: skip
# A .gguf file only names the way in which its tokenizer cuts text into words.
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*"
WORDS += r"|\s*[\r\n]+|\s+(?!\S)|\s+"
PATTERNS = {
    "smollm": r"\p{N}",
    "qwen2": WORDS.replace("DIGITS", r"\p{N}"),
    "llama-bpe": WORDS.replace("DIGITS", r"\p{N}{1,3}"),
}


@dataclass
class Checkpoint:
    weights: dict[str, Any]  # by their names in GGUF
    frequencies: tft.Tensor  # by which a pair of features, one in each half of a head, turns
    epsilon: float
    context: int  # the most tokens
    tokenizer: Tokenizer
    template: str  # in Jinja; it lays a conversation out as text
    marks: dict[str, str]  # bos_token and eos_token


def rotary_frequencies(base: float, width: int) -> tft.Tensor:
    return 1 / base ** (tft.arange(0, width, 2) / width)


def read_folder(model: str) -> Checkpoint:
    config = json.loads(need(model, "config.json").read_bytes())
    require("design", config.get("model_type"), DESIGNS)
    require("activation", config["hidden_act"], ["silu"])
    require("sliding window", config.get("use_sliding_window", False), [False])
    rope = config | (config.get("rope_parameters") or config.get("rope_scaling") or {})
    scaling = rope.get("rope_type", rope.get("type", "default"))
    require("scaling of positions", scaling, ["default", "llama3"])
    width = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    frequencies = rotary_frequencies(rope.get("rope_theta", 10_000), width)
    if scaling == "llama3":  # slows the pairs that made few turns in the context it was trained on
        turns = frequencies * rope["original_max_position_embeddings"] / math.tau
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        kept = ((turns - low) / (high - low)).clip(0, 1)
        frequencies *= kept + (1 - kept) / rope["factor"]

    if not (path := find(model, "model.safetensors")):
        path = need(model, "model.safetensors.index.json")
        for shard in set(json.loads(path.read_bytes())["weight_map"].values()):
            need(model, shard)
    weights = {
        re.sub("|".join(GGUF_NAMES), lambda part: GGUF_NAMES[part[0]], name): weight
        for name, weight in tft.load(path).items()
    }
    text = json.loads(need(model, "tokenizer_config.json").read_bytes())
    marks = {name: text.get(name) or "" for name in ("bos_token", "eos_token")}
    return Checkpoint(
        weights,
        frequencies,
        epsilon=config["rms_norm_eps"],
        context=config["max_position_embeddings"],
        tokenizer=Tokenizer.from_buffer(need(model, "tokenizer.json").read_bytes()),
        template=text.get("chat_template") or need(model, "chat_template.jinja").read_text("utf-8"),
        marks={name: m if isinstance(m, str) else m["content"] for name, m in marks.items()},
    )


def gguf_tokenizer(facts: dict[str, Any]) -> Tokenizer:
    require("tokenizer", kind := facts.get("pre"), PATTERNS)
    numbers = {token: number for number, token in enumerate(facts["tokens"])}
    merges = [tuple(pair.split(" ")) for pair in facts["merges"]]
    tokenizer = Tokenizer(models.BPE(numbers, merges, ignore_merges=kind == "llama-bpe"))
    words = pre_tokenizers.Split(Regex(PATTERNS[kind]), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=kind == "smollm")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    typed = list(zip(facts["tokens"], facts["token_type"], strict=True))
    tokenizer.add_special_tokens([token for token, code in typed if code == 3])  # control
    tokenizer.add_tokens([token for token, code in typed if code == 4])  # defined by the user
    return tokenizer


def with_pairs_apart(weight: Any, width: int) -> Any:
    """Moves every second row of each head to its second half."""
    rows = getattr(weight, "blocks", weight)
    moved = rows.reshape(-1, width // 2, 2, *rows.shape[1:]).transpose(1, 2).reshape(rows.shape)
    return moved if rows is weight else tft.QuantizedTensor(moved, weight.format)


def read_gguf(path: Path) -> Checkpoint:
    metadata, weights = tft.load_metadata(path), tft.load(path)
    require("design", design := metadata.get("general.architecture"), DESIGNS)
    config = {key.removeprefix(f"{design}."): value for key, value in metadata.items()}
    facts = {key.removeprefix("tokenizer.ggml."): value for key, value in metadata.items()}
    require("scaling of positions", config.get("rope.scaling.type", "none"), ["none"])
    width = weights["blk.0.attn_q.weight"].shape[0] // config["attention.head_count"]
    frequencies = rotary_frequencies(config.get("rope.freq_base", 10_000), width)
    for name, weight in weights.items():
        if design == "llama" and re.search(r"\.attn_[qk]\.", name):  # its pairs are neighbours
            weights[name] = with_pairs_apart(weight, width)
    return Checkpoint(
        weights,
        frequencies / weights.get("rope_freqs.weight", 1),
        epsilon=config["attention.layer_norm_rms_epsilon"],
        context=config["context_length"],
        tokenizer=gguf_tokenizer(facts),
        template=metadata["tokenizer.chat_template"],
        marks={name: facts["tokens"][facts[f"{name}_id"]] for name in ("bos_token", "eos_token")},
    )


def read_checkpoint(model: str) -> Checkpoint:
    try:
        is_gguf = model.lower().endswith(".gguf")
        return read_gguf(Path(model).expanduser()) if is_gguf else read_folder(model)
    except KeyError as key:
        raise ValueError(f"{model} lacks the entry {key}") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{model} holds malformed JSON: {error}") from None
