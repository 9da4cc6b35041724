"""examples/chat.py, against transformers."""

import json
import re
import sys
import time

import gguf
import numpy as np
import pytest
import torch
from support import ROOT, run_example
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import tftensor as tft

sys.path += [str(ROOT / "examples"), str(ROOT / "benchmarks")]

from chat import FIRST_CAPACITY, MODEL, Llama, sample
from chat_models import read_checkpoint
from perplexity import TEXT, perplexity

QUESTION = "What is the capital of France?"
AWKWARD = "<|im_start|>user\nIt's  3.14, or 2024?\n\n\tGröße, 東京 🙂 <|im_end|>\n"
LLAMA3 = {
    "rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0,
    "high_freq_factor": 4.0, "original_max_position_embeddings": 32,
}  # fmt: skip


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(MODEL)


@pytest.fixture(scope="module")
def reference():
    """In float64, since PyTorch's float32 logits of this model are themselves off by up to 8e-5."""
    return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float64)


def small_model(design, **settings):
    """With random weights, biases and norms that are large enough to matter."""
    config = AutoConfig.for_model(
        design, vocab_size=49152, hidden_size=64, intermediate_size=96, num_hidden_layers=2,
        num_attention_heads=4, num_key_value_heads=2, max_position_embeddings=400, **settings,
    )  # fmt: skip
    model, generator = AutoModelForCausalLM.from_config(config), torch.Generator().manual_seed(0)
    for name, weight in model.state_dict().items():
        weight.normal_(1 if "norm" in name else 0, 0.2, generator=generator)
    return model


def assert_same_logits(model, reference, tokens):
    """Of a prompt, of more that is read at once, and of tokens that come one at a time."""
    with torch.no_grad():
        expected = reference(torch.tensor([tokens])).logits[0].float().numpy()
    pieces = [tokens[:9], tokens[9:-6], *([token] for token in tokens[-6:])]
    found = tft.concat([model.read(piece, len(piece)) for piece in pieces])
    np.testing.assert_allclose(found.numpy(), expected, rtol=0, atol=1e-4, strict=True)


def write_gguf(path, model, tokenizer, format):
    """As llama.cpp's converter does, with the gguf package's names for the weights."""
    config, vocabulary = model.config, json.loads(tokenizer.backend_tokenizer.to_str())["model"]
    writer = gguf.GGUFWriter(path, config.model_type)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_head_count(config.num_attention_heads)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary["vocab"], key=vocabulary["vocab"].get))
    writer.add_token_merges([" ".join(pair) for pair in vocabulary["merges"]])
    special = tokenizer.added_tokens_decoder
    writer.add_token_types([3 if number in special else 1 for number in range(config.vocab_size)])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_chat_template(tokenizer.chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    half = config.hidden_size // config.num_attention_heads // 2
    for name, parameter in model.named_parameters():
        weight = parameter.detach().numpy()
        if config.model_type == "llama" and re.search("[qk]_proj", name):  # pairs become adjacent
            weight = (
                weight.reshape(-1, 2, half, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            )
        kind = gguf.GGMLQuantizationType[format if weight.ndim == 2 else "F32"]
        stored = gguf.quantize(weight, kind)
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def test_logits_match_transformers(reference, tokenizer):
    messages = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "The capital of France is Paris, on the river Seine."},
    ]
    tokens = tokenizer.apply_chat_template(messages, return_dict=False)
    assert_same_logits(Llama(read_checkpoint(MODEL)), reference, tokens)


def test_the_likeliest_reply_is_that_of_transformers(reference, tokenizer):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUESTION}]
    prompt = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    tokens = reference.generate(**prompt, max_new_tokens=40, do_sample=False)[0]
    expected = tokenizer.decode(tokens[prompt["input_ids"].shape[1] :], skip_special_tokens=True)
    options = ["--system", "Be brief.", "--temperature", 0, "--tokens", 40]
    printed = run_example("chat.py", *options, QUESTION)
    assert printed.startswith(expected + "\n")
    assert re.search(r"more came at [\d.]+ tokens/s", printed)


@pytest.mark.parametrize("format", ["q8_0", "q4_0"])
def test_a_quantised_conversation(format):
    options = ["--quantize", format, "--temperature", 0, "--tokens", 20]
    printed = run_example("chat.py", *options, typed=f"{QUESTION}\n\nAnd of Italy?\n")
    assert re.search("Paris.*\n.*Rome", printed)
    assert printed.count("tokens/s") == 2


def test_rounding_keeps_the_perplexity():
    checkpoint = read_checkpoint(MODEL)
    tokens = checkpoint.tokenizer.encode(TEXT[:20_000]).ids[:1024]
    exact, rounded = (perplexity(Llama(checkpoint, form), tokens) for form in (None, "q8_0"))
    assert rounded == pytest.approx(exact, rel=0.01)
    assert 0 < abs(perplexity(Llama(checkpoint, rounds=True), tokens) / exact - 1) < 0.002


@pytest.mark.parametrize("format", [None, "q8_0", "q4_0"])
def test_one_graph_decodes_the_eager_tokens(format):
    checkpoint = read_checkpoint(MODEL)
    compiled, eager = (Llama(checkpoint, format, rounds=True) for _ in range(2))
    eager.compiled_step = eager.step
    tokens = checkpoint.tokenizer.encode(TEXT[:2000]).ids[:100]
    for _ in range(30):
        found, expected = compiled.predict(tokens), eager.predict(tokens)
        np.testing.assert_array_equal(found.numpy(), expected.numpy())
        tokens.append(int(found.argmax()))
    assert len(compiled.compiled_step.graphs()) == 2  # the prompt's, and every later token's


def test_a_full_cache_grows(tokenizer, tmp_path):
    write_gguf(tmp_path / "small.gguf", small_model("llama"), tokenizer, "Q8_0")
    growing, roomy = (Llama(read_checkpoint(str(tmp_path / "small.gguf"))) for _ in range(2))
    roomy.make_room(4 * FIRST_CAPACITY)
    for count in [*[127] * 8, *[1] * 12, 5]:
        tokens = list(range(len(roomy.seen), len(roomy.seen) + count))
        assert growing.read(tokens).tolist() == roomy.read(tokens).tolist()
    assert growing.capacity == 2 * FIRST_CAPACITY


def test_a_step_costs_what_is_filled_of_the_cache(tokenizer, tmp_path):
    write_gguf(tmp_path / "small.gguf", small_model("llama"), tokenizer, "Q8_0")
    model = Llama(read_checkpoint(str(tmp_path / "small.gguf")))
    model.make_room(1 << 17)

    def seconds(position):
        arguments, times = [tft.tensor([n]) for n in (5, position, 0)], []
        for _ in range(20):
            start = time.perf_counter()
            assert model.compiled_step(*arguments).isfinite().all()
            times.append(time.perf_counter() - start)
        return min(times)

    full = seconds(model.capacity - 1)
    for cache in model.caches:
        cache[:, :, 11:] = float("nan")  # even a weight of 0 would let it through
    assert seconds(10) < full / 2
    assert len(model.compiled_step.graphs()) == 1


@pytest.mark.parametrize(
    ("design", "settings"),
    [
        ("llama", {"rope_parameters": LLAMA3, "head_dim": 32}),
        ("qwen2", {"tie_word_embeddings": True}),
    ],
)
def test_other_designs_from_a_folder_of_shards(design, settings, tokenizer, tmp_path):
    reference = small_model(design, **settings)
    reference.save_pretrained(tmp_path, max_shard_size="5MB")
    tokenizer.save_pretrained(tmp_path)
    assert_same_logits(Llama(read_checkpoint(str(tmp_path))), reference, list(range(500, 540)))


@pytest.mark.parametrize("design", ["llama", "qwen2"])
def test_gguf_files(design, tokenizer, tmp_path):
    # The published tokenizer cuts out digits first, which transformers' own leaves undone.
    reference, tokens = small_model(design), Tokenizer.from_pretrained(MODEL).encode(AWKWARD).ids
    for format in ("F32", "Q8_0"):
        write_gguf(tmp_path / f"{format}.gguf", reference, tokenizer, format)
    plain, blocks = (read_checkpoint(str(tmp_path / f"{form}.gguf")) for form in ("F32", "Q8_0"))
    assert plain.tokenizer.encode(AWKWARD).ids == tokens
    assert plain.tokenizer.decode(tokens, skip_special_tokens=False) == AWKWARD
    assert_same_logits(Llama(plain), reference, tokens)
    assert Llama(blocks).predict(tokens).tolist() == Llama(plain, "q8_0").predict(tokens).tolist()


def test_the_cache_serves_only_what_two_texts_share(tokenizer, tmp_path):
    write_gguf(tmp_path / "small.gguf", reference := small_model("llama"), tokenizer, "F32")
    model, long = Llama(read_checkpoint(str(tmp_path / "small.gguf"))), list(range(500, 800))
    for tokens in (long[:3], long, long, [*long[:20], 7, 8], [9], [9, *long]):
        expected = reference(torch.tensor([tokens])).logits[0, -1].detach().numpy()
        np.testing.assert_allclose(model.predict(tokens).numpy(), expected, rtol=0, atol=1e-4)
    with pytest.raises(ValueError, match="only 400 tokens"):
        model.predict(long * 2)


@pytest.mark.parametrize(
    ("temperature", "top_k", "top_p", "weights"),
    [
        (0, 9, 1, [0, 1, 0, 0]),
        (1e-45, 9, 1, [0, 1, 0, 0]),
        (1, 9, 1, [2, 4, 1, 3]),
        (0.5, 9, 1, [4, 16, 1, 9]),
        (1, 3, 1, [2, 4, 0, 3]),
        (1, 9, 0.5, [0, 4, 0, 3]),
        (1, 9, 0, [0, 1, 0, 0]),
    ],
)
def test_sampling(temperature, top_k, top_p, weights):
    tft.manual_seed(0)
    logits = tft.tensor([2.0, 4.0, 1.0, 3.0]).log()
    drawn = [sample(logits, temperature, top_k, top_p) for _ in range(3000)]
    assert set(drawn) == set(np.flatnonzero(weights))
    shares = np.bincount(drawn, minlength=4) / len(drawn)
    np.testing.assert_allclose(shares, np.divide(weights, sum(weights)), atol=0.03)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("notes.txt", "", "lacks config.json"),
        ("config.json", '{"model_type": "gpt2"}', "the design is 'gpt2'"),
        ("config.json", '{"model_type": "llama"}', "lacks the entry 'hidden_act'"),
        ("config.json", "{", "malformed JSON"),
        ("model.gguf", "a page of HTML, saved by mistake", "GGUF"),
    ],
)
def test_a_bad_model_is_refused_in_a_line(file, content, message, tmp_path):
    (tmp_path / file).write_text(content)
    model = tmp_path / file if file.endswith(".gguf") else tmp_path
    printed = run_example("chat.py", "--model", model, "Hello", succeeds=False)
    assert re.fullmatch(f"chat.py: .*{message}.*\n", printed)
