"""What mypy makes of a user's program."""

import re
import sys

from support import ROOT, run

PROGRAM = """
import numpy as np
from typing_extensions import assert_type

import tftensor as tft
from tftensor import Tensor, nn

x = tft.randn((2, 3), seed=0, requires_grad=True)
assert_type(x.mul(other=x), Tensor)
assert_type(tft.mul(2, x).exp().clamp(min=0).sum(0, keepdim=True), Tensor)
assert_type(2.0 * x + np.ones(3) - [1, 2, 3], Tensor)
assert_type(x[0, ::2].reshape(-1, 1).T @ x, Tensor)
assert_type(x == 1, Tensor)
assert_type(x.sort().indices, Tensor)
assert_type(x.nonzero(as_tuple=True), tuple[Tensor, ...])
assert_type(x.float().grad, Tensor | None)
assert_type(tft.Tensor_f32.zeros(3).add_(1).exp_(), tft.Tensor_f32)
assert_type(tft.autograd.grad(x.sum(), x, create_graph=True), tuple[Tensor, ...])
assert_type(tft.linalg.svd(x).S, Tensor)
assert_type(nn.Linear(3, 4)(x), Tensor)
assert_type(nn.functional.cross_entropy(x, [0, 1]), Tensor)


class Pair(nn.Module):
    def forward(self, a: Tensor, count: int) -> list[Tensor]:
        return [a] * count


@tft.no_grad()
def halved(a: Tensor) -> Tensor:
    return a / 2


assert_type(Pair()(x, 2), list[Tensor])
assert_type(halved(x), Tensor)
with tft.no_grad():
    x -= 1

x.exp(1)  # wrong
x.mul(another=x)  # wrong
x.sum(keepdims=0.5)  # wrong
x.expo()  # wrong
tft.expo(x)  # wrong
Pair()(x)  # wrong
"""


def test_mypy_accepts_what_is_right_and_only_that(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    options = "--strict", "--follow-imports=silent"
    report = run(
        sys.executable, "-m", "mypy", *options, "program.py",
        cwd=tmp_path, succeeds=False, MYPYPATH=str(ROOT),
    )  # fmt: skip
    rejected = {int(line) for line in re.findall(r"program.py:(\d+): error", report)}
    wrong = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if "# wrong" in line}
    assert rejected == wrong, report
