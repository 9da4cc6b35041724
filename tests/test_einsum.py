"""Einstein summation, against NumPy."""

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, assert_same, laid_out

import tftensor as tft

SIZES = dict(
    zip("abcdefghijklmnopAB", [2, 3, 2, 2, 3, 2, 2, 2, 5, 7, 3, 4, 2, 2, 1, 0, 3, 2], strict=True)
)
PLAIN = """
    ij ji ij->ji ij-> ij->j ii ii->i iji->j iij->ji kkk->k -> , ,i i,i i,j ij,j i,ij ij,jk ij,kj->ki
    ij,ij->i ij,ij->ji ij,kl->i bij,bjk->bik abij,abkj->abik aibj,akbj->baki ijk,kjl->li aB,BA
    ii,ij->j ij,jk,kl->il i,ij,j ij,kl,jk->li ai,aj,ak->ijk ij,jk,ki ij,ik,il,im->i io,oj ij,jo->oi
    ip,pj pi,ij->pj ip->i abcdefgh->hgfedcba abcdefgh,hgfedcba abcdefgh,abcdefgh->aceg
    abcdefgh,efghijkl->lakbjcid abcdefgh,ijklmnAB,abcdijkl,efghmnAB
    abcdefgh,aijklmnA,bcdeijkB,fghlmnAB->aB abcdefgh,abcdijkl,efijmnAB,ghklmnAB,acegikmA->bd
""".split()
CASES = [
    *((e, [[SIZES[c] for c in term] for term in e.split("->")[0].split(",")]) for e in PLAIN),
    ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
    ("i...j,j...->...i", [(2, 3, 4, 5), (5, 1)]),
    ("...", [(2, 3)]),
    ("j...i", [(2, 3, 4)]),
    ("...ii->...i", [(2, 3, 3)]),
    ("i...,...", [(3,), ()]),
    ("ij,jk", [(2, 1), (5, 3)]),
    ("ij,ij->ij", [(1, 4), (3, 1)]),
    ("ij,ij->j", [(1, 4), (0, 4)]),
    (" i j , j k -> k i ", [(67, 131), (131, 35)]),
    ("ij,ij->i", [(131, 257), (131, 257)]),
    ("...,...", [(2,) * 8, (2, 1) * 3]),
]


def small_integers(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    values = np.asarray(rng.integers(-2, 3, shape))
    return np.asarray(values + 1j * values[...] ** 2 if "complex" in dtype else values).astype(
        dtype
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("equation", "shapes"), CASES, ids=[case[0] for case in CASES])
def test_equations(equation, shapes, layout):
    given = [small_integers(shape, "float64", seed) for seed, shape in enumerate(shapes)]
    tensors, arrays = zip(*(laid_out(array, layout) for array in given), strict=True)
    assert_same(tft.einsum(equation, *tensors), np.einsum(equation, *arrays))


@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
@pytest.mark.parametrize("equation", ["ij->i", "ij,jk", "ij,ij->j", "i,j", "ij,jk,kl->i", "ij,k->"])
def test_dtypes(equation, dtype):
    terms = equation.split("->")[0].split(",")
    arrays = [small_integers([SIZES[c] for c in term], dtype, i) for i, term in enumerate(terms)]
    assert_same(tft.einsum(equation, *map(tft.tensor, arrays)), np.einsum(equation, *arrays))


def test_dtypes_promote_before_anything_is_summed():
    counts, halves = tft.full((300,), 100, dtype=tft.int8), tft.tensor([0.5])
    assert_same(tft.einsum("i,j->j", counts, halves), np.float32([15000]))


def test_half_precision_is_rounded_once():
    large, small = (tft.full((2, 2), value, dtype=tft.float16) for value in (512, 2**-12))
    assert_same(tft.einsum("ij,jk,kl", large, large, small), np.full((2, 2), 256, "float16"))


def test_nan_and_infinity():
    a = np.array([[np.nan, 1], [np.inf, 2], [3, 4]])
    for equation in ("ij,kj", "ij,ij->i", "ij,kl->ik"):
        with np.errstate(invalid="ignore"):
            assert_same(tft.einsum(equation, a, a), np.einsum(equation, a, a))


def test_other_ways_to_call_it():
    a, b = (tft.tensor(small_integers(shape, "float32")) for shape in [(2, 3, 4), (4, 5)])
    expected = a.numpy() @ b.numpy()
    assert_same(tft.einsum("...j,jk", [a, b]), expected)
    assert_same(tft.einsum(a, [..., 30], b, [30, 1]), expected)
    assert_same(tft.einsum(a, [..., 0], b, [0, 1], [1, ...]), np.moveaxis(expected, 2, 0))
    assert_same(tft.einsum("...j,jk->k", a, b), expected.sum((0, 1)))  # as in PyTorch
    assert tft.einsum("i->", [1, 2]).item() == 3


def test_the_result_is_no_view():
    x = tft.ones((2, 2))
    tft.einsum("ij->ji", x).zero_()
    assert x.sum().item() == 4


@pytest.mark.parametrize("equation", ["ij,jk,k", "k,jk,ij", "ij,k,jk"])
def test_a_chain_starts_from_its_vector(equation):
    operands = [tft.ones((200,) * len(term)) for term in equation.split(",")]
    with tft.profile() as profile:
        assert tft.einsum(equation, *operands).tolist() == [200 * 200] * 200
    assert max(np.prod(out.shape) for event in profile.events for out in event.outputs) == 200


@pytest.mark.parametrize(
    ("equation", "shapes", "error", "message"),
    [
        ("ij,jk", [(2, 3), (4, 5)], tft.ShapeError, r"'j' has size 4 in operand 1 .* but 3"),
        ("...,...", [(2,), (3,)], tft.ShapeError, r"'...' has size 3"),
        ("ii", [(1, 3)], tft.ShapeError, "repeats 'i'"),
        ("ij", [(2,)], tft.ShapeError, r"2 labels, but the shape \(2,\)"),
        ("abcdefghijk...", [(2,)], tft.ShapeError, "11 labels"),
        ("i,i", [(2,)], ValueError, "for 2 operands, but there are 1"),
        ("i", [], ValueError, "1 to 64 operands"),
        ("i->j", [(2,)], ValueError, "'j', which no operand has"),
        ("i->ii", [(2,)], ValueError, "'i' twice"),
        ("i->i->i", [(2,)], ValueError, "more than one result"),
        ("i..", [(2,)], ValueError, "has '.'"),
        ("é", [(2,)], ValueError, "where a letter"),
        ("i\0", [(2,)], ValueError, "null"),
        ("...i...", [(2,)], ValueError, "two ellipses"),
        ("abcde,fghi", [(1,) * 5, (1,) * 4], tft.RankError, "9"),
    ],
)
def test_errors(equation, shapes, error, message):
    with pytest.raises(error, match=f"einsum: .*{message}"):
        tft.einsum(equation, *map(tft.ones, shapes))
