"""Compiled functions give what eager ones do, for random programs and the table of gradients."""

import pytest
from gradient_cases import CASES
from graph_cases import check_gradient_case, check_random_program

# These have shapes that depend on values, or go through NumPy's LAPACK.
EAGER = (
    "a > 0", "a[a>0]", "a[xp.tensor([True,False])",
    "det(", "svd", "eig", "pinv", "lstsq", "ord='nuc'", "matrix_norm(a, ord=2)",
)  # fmt: skip


def default_then_full(items, step):
    return [
        x if i % step == 0 else pytest.param(x, marks=pytest.mark.full) for i, x in enumerate(items)
    ]


@pytest.mark.parametrize("side", [4, 30, 136])
@pytest.mark.parametrize("block", default_then_full(range(40), 40))
def test_random_programs(side, block):
    for seed in range(10 * block, 10 * block + 10):
        check_random_program(seed, side)


@pytest.mark.parametrize("case", default_then_full(CASES, 5), ids=str)
def test_gradient_table(case):
    warned = check_gradient_case(case)
    assert not warned or any(name in case.source for name in EAGER), warned
