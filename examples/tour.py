"""A short tour of tftensor."""

import numpy as np

import tftensor as tft

print("Tensors come from lists, factories or a typed class")
a = tft.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
print(a)
print(tft.Tensor_i32.arange(0, 6).reshape(2, 3))
print(a.new_full((2,), 7))

print("\nOperators broadcast, and methods are named as in PyTorch")
print(a * tft.tensor([1.0, 0.0, -1.0]) + 10)
print((a / 6).acos())
print(tft.ones(2, 2).addmm(a, a.T, beta=0.5))

print("\nSlices are views, and a trailing underscore works in place")
a[:, ::2].mul_(100)
print(a)

print("\nReductions take any axes")
print(a.sum(0), a.argmax(1), a.mean(), sep="\n")

print("\nNumPy shares the memory, in both directions")
array = np.zeros(3, "float32")
tft.from_numpy(array).add_(a[0])
print(array, np.shares_memory(a.numpy(), np.asarray(a)))

print("\nBytes describe themselves")
print(tft.Tensor.frombytes(a[1].tobytes()))

print("\nErrors name the operation and the cause")
try:
    a @ a
except tft.ShapeError as error:
    print(error)
