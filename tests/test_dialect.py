"""What tftensor.torch does that PyTorch cannot judge. ecosystem/ compares the rest."""

import sys

import numpy as np
import pytest
from support import run, run_python

import tftensor as tft
import tftensor.torch as torch


def test_the_dialects_share_memory_and_history():
    leaf = tft.tensor([1.0, 2.0], requires_grad=True)
    doubled = torch.as_tensor(leaf * 2)
    back = tft.asarray(doubled)
    assert (doubled.size(0), back.size, type(back)) == (2, 2, tft.Tensor)
    doubled[0] *= 5
    assert back.tolist() == [10, 4]
    back.sum().backward()
    assert (type(leaf.grad), leaf.grad.tolist()) == (tft.Tensor, [10, 2])


def test_a_gradient_is_in_its_leafs_dialect():
    leaf = torch.ones(2, requires_grad=True)
    tft.asarray(leaf).sum().backward()
    assert type(leaf.grad) is torch.Tensor


def test_a_buffer_is_the_tensor_that_was_given():
    module, first, second = torch.nn.Module(), torch.ones(2), torch.ones(2)
    module.register_buffer("kept", first)
    assert module.kept is first
    module.kept = second
    assert module.kept is second


def test_the_runner_gives_a_script_the_name_torch(tmp_path):
    (tmp_path / "beside.py").write_text("import torch.linalg as L")
    (tmp_path / "train.py").write_text(
        "import sys, beside, torch, torch.backends.cudnn as cudnn, torch.utils.checkpoint\n"
        "import torch.distributed.fsdp.wrap, torch.cuda.amp\n"
        "from torch.nn.parallel import DistributedDataParallel\n"
        "import torch.nn.utils.weight_norm, tftensor.torch\n"
        "assert callable(torch.nn.utils.weight_norm)\n"
        "assert torch is tftensor.torch and beside.L is torch.linalg and __name__ == '__main__'\n"
        "print(sys.argv[1:], torch.ones(2))\n"
    )
    runner = sys.executable, "-m", "tftensor.torch"
    assert run(*runner, tmp_path / "train.py", "-m", "3") == "['-m', '3'] tensor([1., 1.])\n"
    assert run(*runner, "-m", "train", "a", PYTHONPATH=str(tmp_path)).startswith("['a']")
    assert "no script absent.py" in run(*runner, "absent.py", succeeds=False)
    assert run(*runner, succeeds=False).startswith("usage")


def test_importing_it_leaves_the_name_torch_alone():
    run_python("import sys, tftensor.torch; assert 'torch' not in sys.modules")


def test_what_is_missing_can_be_named():
    from tftensor.torch.fx import Tracer

    from tftensor.torch import sparse_coo_tensor

    class Mine(Tracer):
        kind: torch.jit.ScriptModule | None

    assert not hasattr(torch, "export")
    assert getattr(torch.cuda, "Stream", None) is None
    assert not isinstance(1, torch.fx.Proxy)
    for call, name in (sparse_coo_tensor, "torch.sparse_coo_tensor"), (Mine, "torch.fx.Tracer"):
        with pytest.raises(NotImplementedError, match=name):
            call()


class Intercepting(torch.Tensor):
    __torch_function__ = None


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("torch.jit.trace(abs, 1)", "torch.jit.trace"),
        ("torch.distributed.init_process_group()", "init_process_group"),
        ("bool(torch.backends.cudnn.unheard_of)", "unheard_of"),
        ("torch.zeros(2, dtype=torch.float8_e4m3fn)", "float8_e4m3fn"),
        ("torch.zeros(2, layout=torch.sparse_coo)", "sparse_coo"),
        ("torch.zeros(2, device='meta')", "meta"),
        ("torch.set_default_dtype(torch.float16)", "float16"),
        ("torch.set_default_device('cuda')", "cuda"),
        ("torch.autocast('cpu').__enter__()", "autocast"),
        ("torch.GradScaler('cpu')", "GradScaler"),
        ("torch.autograd.grad(1, 1, is_grads_batched=True)", "is_grads_batched"),
        ("torch.autograd.set_detect_anomaly(True)", "anomaly"),
        ("Intercepting([1.0])", "__torch_function__"),
    ],
)
def test_using_what_is_missing_names_it(source, name):
    with pytest.raises((NotImplementedError, TypeError), match=name):
        eval(source)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("torch.exp([1.0])", TypeError, "exp: needs a tensor"),
        ("torch.ones(4).as_strided((3, 2), (2, 1))", ValueError, "beyond the 4 elements"),
        ("torch.ones(4).as_strided((2,), (-1,))", ValueError, "invalid"),
        ("torch.ones(2).div(2, rounding_mode='up')", ValueError, "rounding_mode"),
        ("torch.arange(2).div_(2)", RuntimeError, "does not fit"),
        ("torch.tensor([-1]).bincount()", ValueError, "not negative"),
        ("torch.ones(2).quantile(2)", ValueError, "from 0 to 1"),
        ("torch.device('gpu')", RuntimeError, "does not name a device"),
        ("torch.randn(2, generator=1)", TypeError, "Generator"),
        ("torch.testing.assert_close(torch.ones(2), torch.zeros(2))", AssertionError, "2 of 2"),
        ("torch.testing.assert_close([1.0], [1])", AssertionError, "dtype"),
    ],
)
def test_errors_name_the_cause(source, error, message):
    with pytest.raises(error, match=message):
        eval(source)


@pytest.mark.parametrize(
    ("fill", "mean", "deviation"),
    [
        ("uniform_(-1, 3", 1, 4 / 12**0.5),
        ("normal_(2, 3", 2, 3),
        ("exponential_(4", 0.25, 0.25),
        ("random_(2, 5", 3, (2 / 3) ** 0.5),
        ("bernoulli_(0.2", 0.2, 0.4),
    ],
)
def test_fills_follow_their_distributions_and_leave_the_process_stream(fill, mean, deviation):
    before = torch.get_rng_state()
    values = eval(f"torch.empty(10**5).{fill}, generator=torch.Generator().manual_seed(1))")
    np.testing.assert_allclose([values.mean(), values.std()], [mean, deviation], rtol=0.03)
    assert before.equal(torch.get_rng_state())
