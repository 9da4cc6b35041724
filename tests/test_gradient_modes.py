"""Turning the recording of gradients off and on."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same, leaf

import tftensor as tft


def test_no_grad_nests_decorates_and_restores():
    x, block = leaf(), tft.no_grad()
    with block, block:
        x.mul_(2)[0] = 0
        x.reshape_(3, 1)
        assert not (x * 2).requires_grad
        assert tft.enable_grad()(lambda: x * 2)().requires_grad
        assert tft.linalg.svd(x).S.shape == (1,)
    with pytest.raises(ZeroDivisionError), block:
        _ = 1 / 0
    assert tft.is_grad_enabled()
    assert not block(lambda: x + 1)().requires_grad
    (x * x).sum().backward()
    assert x.grad.tolist() == [[0], [8], [12]]


@pytest.mark.parametrize("inside", [False, True])
def test_a_decorated_generator_has_its_mode_only_while_it_runs(inside):
    own, other = (tft.enable_grad, tft.no_grad) if inside else (tft.no_grad, tft.enable_grad)
    x, seen = leaf(), []

    @own()
    def multiples():
        factor = 1
        try:
            while factor:
                factor = yield x * factor
        finally:
            seen.append(tft.is_grad_enabled())
        return "done"

    with other():
        finished, closed, broken = multiples(), multiples(), multiples()
        assert [next(g).requires_grad for g in (finished, closed, broken)] == [inside] * 3
        assert finished.send(2).tolist() == [2, 4, 6]
        assert tft.is_grad_enabled() != inside
        with pytest.raises(StopIteration, match="done"):
            finished.send(0)
        closed.close()
        with pytest.raises(KeyError):
            broken.throw(KeyError())
    assert seen == [inside] * 3


def test_no_grad_is_per_thread_and_threads_may_share_a_leaf():
    x = tft.ones(5000, requires_grad=True)

    def work():
        for _ in range(50):
            (x * x).sum().backward()

    threads = [threading.Thread(target=work) for _ in range(3)]
    with tft.no_grad():
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert_same(x.grad, np.full(5000, 300, np.float32))


def test_another_threads_no_grad_permits_no_unrecorded_write():
    y = leaf() * 2
    with tft.no_grad(), ThreadPoolExecutor(1) as pool:
        error = pool.submit(y[:1].fill_, 0).exception()
    assert isinstance(error, RuntimeError)
    assert y.tolist() == [2, 4, 6]


def test_decorators_need_no_brackets():
    x = leaf()
    assert not tft.no_grad(lambda t: t * 2)(x).requires_grad
    assert tft.no_grad(tft.enable_grad(lambda: x * 2))().requires_grad
    with pytest.raises(TypeError, match="no_grad: can decorate a function, not False"):
        tft.no_grad(False)


def test_recording_by_a_flag():
    x = leaf()
    for flag in (False, True):
        with tft.set_grad_enabled(flag):
            assert (x * 2).requires_grad == flag
        assert tft.is_grad_enabled()
    with tft.enable_grad():
        tft.set_grad_enabled(False)
        assert not (x * 2).requires_grad
