"""The examples of digits and of embeddings, run as a user runs them."""

import re

import numpy as np
import torch
from c_programs import build_example
from huggingface_hub import snapshot_download
from sklearn.datasets import load_digits
from support import run, run_example
from transformers import AutoModel, AutoTokenizer

import tftensor as tft

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def test_digits(tmp_path):
    printed = run_example("train_digits.py", "--save", tmp_path / "digits.safetensors")
    assert "epoch 20/20" in printed
    assert float(re.search(r"held-out images: ([\d.]+)%", printed)[1]) >= 96

    pixels, labels = load_digits(return_X_y=True)
    w = {name: t.numpy() for name, t in tft.load(tmp_path / "digits.safetensors").items()}
    hidden = np.maximum(pixels / 16 @ w["0.weight"].T + w["0.bias"], 0)
    assert np.mean((hidden @ w["3.weight"].T + w["3.bias"]).argmax(1) == labels) >= 0.96


def test_digits_are_served_from_c(tmp_path):
    model, server = tmp_path / "digits.tftg", build_example("serve_digits", tmp_path)
    run_example("train_digits.py", "--epochs", 8, "--export", model)
    pixels, labels = load_digits(return_X_y=True)
    answers = run(server, model, typed=" ".join(map(str, pixels.flat))).split()
    assert np.mean(np.array(answers, int) == labels) >= 0.96
    assert "64 numbers" in run(server, model, typed="1 2 x", succeeds=False)
    model.write_bytes(model.read_bytes()[:-1])
    assert "bytes, but was written with" in run(server, model, typed="", succeeds=False)


def test_digits_refuses_bad_options_before_it_trains():
    assert "--device" in run_example("train_digits.py", "--device", "cuda:99", succeeds=False)
    assert "epoch " not in run_example("train_digits.py", "--save", "digits.pt", succeeds=False)


def test_embeddings_match_transformers(tmp_path):
    sentences = [
        "The cat sleeps on the sofa.",
        "A kitten is napping on the couch, next to a warm radiator.",
        "",
        "Größe, 東京 and 🙂 at 3.14!",
        "This text is cut off, as it is too long. " * 40,
    ]
    run_example("embed_sentences.py", *sentences, "--save", tmp_path / "vectors.npy")

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    batch = tokenizer(sentences, padding=True, truncation=True, max_length=256, return_tensors="pt")
    with torch.no_grad():
        states, mask = model(**batch).last_hidden_state, batch["attention_mask"][..., None]
        expected = torch.nn.functional.normalize((states * mask).sum(1) / mask.sum(1)).numpy()
    found = np.load(tmp_path / "vectors.npy")
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5, strict=True)


def test_embedding_from_a_folder(tmp_path):
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    printed = run_example(
        "embed_sentences.py", "--model", snapshot_download(MODEL, allow_patterns=files)
    )
    assert re.search(r"The cat sleeps on the sofa.\n +0.\d+  A kitten is napping", printed)
    assert "lacks config.json" in run_example(
        "embed_sentences.py", "--model", tmp_path, succeeds=False
    )
