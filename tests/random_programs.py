"""Runs the seeded random programs FIRST to LAST - 1, and prints a digest of all that each one saw.

The last line counts the results that were deferred. test_fusion.py compares two runs.
"""

import hashlib
import operator
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import tftensor as tft

SIDE = 136
DTYPES = ["float32", "float32", "float64", "uint8", "int32", "bool", "complex64"]
UNARY = [tft.abs, tft.neg, tft.exp, tft.tanh, tft.sqrt, tft.floor, tft.isnan, tft.Tensor.clone]
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv, operator.lt, tft.maximum]
IN_PLACE = [operator.iadd, operator.imul, tft.Tensor.copy_]
VIEWS = [
    lambda t: t.T,
    lambda t: t[::-1],
    lambda t: t[:, ::-1],
    lambda t: t[3].expand(t.shape),
    lambda t: t[None].flatten().reshape(t.shape),
    lambda t: t.reshape(len(t), 2, -1).permute(1, 0, 2).reshape(t.shape),
    lambda t: t.real,
]


def fingerprint(tensor):
    array = np.array(tensor.clone())
    if array.dtype.kind in "fc":
        array = np.where(
            np.isnan(array), np.nan, array
        )  # a NaN's sign and payload are not promised
    return repr((array.dtype, tensor.strides)).encode() + array.tobytes()


def operands(seed, side=SIDE):
    return [(tft.randn([side, side], seed + i) * 9).to(t).eval() for i, t in enumerate(DTYPES)]


class Program:
    def __init__(self, seed, threads, tensors=None):
        self.random, self.threads = random.Random(seed), threads
        self.digest, self.deferred, self.aliases = hashlib.sha256(), 0, []
        self.tensors = operands(seed) if tensors is None else tensors

    def pick(self):
        return self.random.choice(self.tensors[-4:] if self.random.random() < 0.6 else self.tensors)

    def operand(self):
        return self.random.choice(
            [self.pick(), self.pick(), self.pick()[0], self.pick()[:, :1], 3, 0.5]
        )

    def compute(self):
        a, b, choose = self.pick(), self.operand(), self.random.choice
        before = tft.memory_stats()["live_bytes"]
        result = choose([
            lambda: choose(UNARY)(a),
            lambda: choose(BINARY)(a, b),
            lambda: choose(BINARY)(b, a),
            lambda: a.addcmul(b, self.pick(), value=2),
            lambda: tft.where(self.pick() != 0, a, b),
            lambda: a.astype(choose(DTYPES)),
        ])()  # fmt: skip
        self.deferred += tft.memory_stats()["live_bytes"] == before
        self.tensors.append(result)

    def view(self):
        self.tensors.append(self.random.choice(VIEWS)(self.pick()))

    def write(self):
        rows = slice(None, None, self.random.choice([1, 1, -1, 2]))
        self.random.choice(IN_PLACE)(self.pick()[rows], self.pick()[rows])

    def export(self):
        self.aliases.append(self.pick().numpy())
        if self.random.random() < 0.5:
            self.tensors.append(tft.from_numpy(self.aliases[-1]))

    def write_outside(self):
        if self.aliases:
            self.aliases.pop(self.random.randrange(len(self.aliases)))[::3] = 1

    def drop(self):
        if len(self.tensors) > 3:
            self.tensors.pop(self.random.randrange(len(self.tensors)))

    def reduce(self):
        name = self.random.choice(["sum", "max", "argmin", "mean"])
        self.digest.update(
            fingerprint(getattr(self.pick(), name)(self.random.choice([None, 0, 1])))
        )

    def read_in_threads(self):
        for seen in self.threads.map(fingerprint, [self.pick() for _ in range(3)]):
            self.digest.update(seen)

    def run(self):
        steps = [self.compute] * 9 + [self.view, self.write, self.drop, self.drop, self.reduce]
        steps += [self.export, self.write_outside, self.read_in_threads] * self.random.randrange(2)
        for _ in range(150):
            try:
                self.random.choice(steps)()
            except (TypeError, ValueError) as error:  # errors too must come at the same call
                self.digest.update(str(error).encode())
        for tensor in self.tensors:
            self.digest.update(fingerprint(tensor))
        print(self.digest.hexdigest())
        return self.deferred


if __name__ == "__main__":
    with ThreadPoolExecutor(3) as pool:
        print(sum(Program(seed, pool).run() for seed in range(*map(int, sys.argv[1:]))))
