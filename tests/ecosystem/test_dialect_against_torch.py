"""Each name of tftensor.torch beside PyTorch: values, dtypes, shapes, classes and gradients."""

import ast
import copy
import pickle
import re
import sys
from inspect import ismodule

import numpy as np
import pytest
import torch
from support import ROOT, run
from torch_lines import BINARY, LINES, OPERATORS, REDUCTIONS, UNARY

import tftensor.torch as dialect

pytestmark = pytest.mark.filterwarnings("ignore")

TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 2e-5, "complex64": 2e-5}


def operands(xp):
    rng = np.random.default_rng(3)
    shapes = {"x": (3, 4), "y": (3, 4), "t": (2, 3, 4), "m": (4, 4), "v": (4,), "s": ()}
    floats = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    floats |= {"m": floats["m"] @ floats["m"].T + np.eye(4), "p": rng.uniform(0.1, 0.9, (3, 4))}
    leaves = {k: xp.tensor(a, dtype=xp.float32, requires_grad=True) for k, a in floats.items()}
    n = rng.integers(-3, 4, (3, 4))
    others = {"n": n, "u": abs(n).astype("uint8"), "b": n > 0, "i": [2, 0, 2]}
    return leaves, {name: xp.tensor(values) for name, values in others.items()}


def described(xp, value, tensors):
    """In terms that both libraries share. It collects the tensors on its way."""
    if isinstance(value, xp.Tensor):
        tensors.append(value)
        plain = value.detach().resolve_conj() if xp is torch else value.detach()
        array = (plain.float() if value.dtype == xp.bfloat16 else plain).numpy().copy()
        return "tensor", str(value.dtype), value.requires_grad, array
    if isinstance(value, xp.Size | xp.dtype | xp.device):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic):
        return "array", value.dtype.name, False, np.asarray(value)
    if isinstance(value, list | tuple):
        return [isinstance(value, list), *[described(xp, each, tensors) for each in value]]
    assert isinstance(value, bool | int | float | complex | str | dict | None), type(value)
    return value


def outcome(xp, line):
    leaves, others = operands(xp)
    scope = {"torch": xp, "np": np, "copy": copy, "pickle": pickle, **leaves, **others}
    *steps, last = ast.parse(line).body
    exec(compile(ast.Module(steps, []), "line", "exec"), scope)
    tensors = []
    value = described(xp, eval(ast.unparse(last), scope), tensors)
    gradients = []
    for each in tensors:
        if each.requires_grad:
            weights = np.random.default_rng(0).uniform(0.5, 1, tuple(each.shape))
            given = xp.tensor(weights).to(each.dtype)
            found = xp.autograd.grad(each, [*leaves.values()], given, True, allow_unused=True)
            tolerance = TOLERANCES.get(str(each.dtype).removeprefix("torch."), 2e-5)
            zeros = [xp.zeros_like(leaf) for leaf in leaves.values()]
            flat = [(z if g is None else g).flatten() for g, z in zip(found, zeros, strict=True)]
            gradients.append(("gradient", tolerance, False, xp.cat(flat).numpy()))
    return [value, gradients]


def assert_alike(ours, theirs, path=()):
    assert type(ours) is type(theirs), path
    if isinstance(theirs, list):
        assert len(ours) == len(theirs), path
        for position, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_alike(*pair, (*path, position))
    elif isinstance(theirs, tuple):
        assert ours[:3] == theirs[:3], path
        kind = theirs[1]
        tolerance = (
            kind if type(kind) is float else TOLERANCES.get(kind.removeprefix("torch."), 1e-6)
        )
        np.testing.assert_allclose(
            ours[3], theirs[3], tolerance, tolerance, err_msg=str(path), strict=True
        )
    else:
        assert ours == theirs or (ours != ours and theirs != theirs), path


def compare(line):
    assert_alike(outcome(dialect, line), outcome(torch, line))


@pytest.mark.parametrize("line", LINES, ids=range(len(LINES)))
def test_line(line):
    compare(line)


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    inside = "p + 1" if "cosh" in name else "p"
    compare(
        f"torch.{name}({inside}), x.detach().{name}(), torch.{name}(n)"
        if name != "frac"
        else "x.frac()"
    )


@pytest.mark.parametrize("name", BINARY)
def test_binary(name):
    first = "p.detach()" if name == "floor_divide" else "p"  # PyTorch has no gradient for it
    second = f"{'exponent' if name == 'pow' else 'other'}=s.detach().abs().double()"
    compare(f"torch.{name}({first}, y.detach().abs()), {first}.{name}({second})")


@pytest.mark.parametrize("operator", OPERATORS)
def test_operator_promotes(operator):
    floats = [
        "p.detach()",
        "p.detach().half()",
        "torch.tensor(1.5).double()",
        "np.float64(1.5)",
        "1.5",
    ]
    kinds = [*floats, "(u + 1)", "(u + 1).int()", "torch.tensor(2)", "np.int64(2)", "2"]
    pairs = [
        (a, b)
        for a in kinds
        for b in kinds
        if "(" in a + b and not {a[:2], b[:2]} <= {"np", "1.", "2"}
    ]
    compare(", ".join(f"{a} {operator} {b}" for a, b in pairs))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction(name):
    compare(f"torch.{name}(t), torch.{name}(t, 1), torch.{name}(t, dim=-1, keepdim=True)")


def test_every_name_is_compared():
    words = {*re.findall(r"\w+", " ".join(LINES)), *UNARY, *BINARY, *REDUCTIONS}
    names = {
        name for name, value in vars(dialect).items() if name[0] != "_" and not ismodule(value)
    }
    assert sorted(names - words) == []
    assert [name for name in names if not hasattr(torch, name)] == []


LIBRARIES = """
import sys, numpy as np, torch, einops.layers.torch, safetensors.torch, transformers
config = transformers.LlamaConfig(
    vocab_size=50, hidden_size=32, intermediate_size=48, num_hidden_layers=2, num_attention_heads=4
)
model = transformers.LlamaForCausalLM(config)
if torch.__name__ == "torch":
    safetensors.torch.save_file(model.state_dict(), "weights.safetensors")
model.load_state_dict(safetensors.torch.load_file("weights.safetensors"))
tokens = torch.arange(18).view(2, 9)
out = model(tokens, labels=tokens)
out.loss.backward()
logits = einops.layers.torch.Reduce("b t v -> t v", "max")(out.logits).detach()
np.save(torch.__name__ + ".npy", torch.cat([logits.flatten(), model.lm_head.weight.grad.flatten()]))
"""


def test_libraries_that_import_torch(tmp_path):
    (tmp_path / "program.py").write_text(LIBRARIES)
    for runner in [], ["-m", "tftensor.torch"]:
        run(sys.executable, *runner, "program.py", cwd=tmp_path, PYTHONPATH=str(ROOT))
    ours, theirs = (np.load(tmp_path / f"{xp.__name__}.npy") for xp in (dialect, torch))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6, strict=True)


SUBCLASS = """
class Marked(torch.Tensor):
    def __new__(cls, data, mark):
        return super().__new__(cls, data)
    def __init__(self, data, mark):
        self.mark = mark
w = Marked([1.0, 2.0, 3.0, 4.0], 'a')
made = [w + 1, x * w, w[1:], w.sum(), torch.cat([w, w]), torch.ones_like(w)]
made.append(x.as_subclass(Marked).exp())
w.mark, repr(w), [type(each).__name__ for each in made], made
"""
FUNCTION = """
class Scaled(torch.autograd.Function):
    @staticmethod
    def forward(a, factor):
        return a * factor * y
    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0])
    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, g):
        return g * ctx.saved_tensors[0].max(0)[0].size(0), None
Scaled.apply(x, 2.0)
"""
FORKED = """
torch.manual_seed(0)
with torch.random.fork_rng(), torch.device('cpu'):
    a = torch.rand(3)
a.equal(torch.rand(3))
"""


@pytest.mark.parametrize(
    "program", [SUBCLASS, FUNCTION, FORKED], ids=["subclass", "function", "fork"]
)
def test_program(program):
    compare(program)
