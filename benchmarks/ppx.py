"""Times PPX beside the flatbuffers package, on a million float32 values."""

import timeit

import flatbuffers
import numpy as np

import tftensor as tft
from tftensor import ppx


def encode_with_flatbuffers(array, room):
    builder = flatbuffers.Builder(room)
    data = builder.CreateNumpyVector(array.astype(np.float64).ravel())
    shape = builder.CreateNumpyVector(np.array(array.shape, np.int32))
    ppx.TensorStart(builder)
    ppx.TensorAddData(builder, data)
    ppx.TensorAddShape(builder, shape)
    builder.Finish(ppx.TensorEnd(builder))
    return builder.Output()


tensor = tft.randn((1000, 1000), seed=0)
array = np.array(tensor)
shared = tft.from_numpy(array)
routes = {
    "ppx.encode": lambda: ppx.encode(tensor),
    "ppx.encode, of NumPy's memory": lambda: ppx.encode(shared),
    "flatbuffers": lambda: encode_with_flatbuffers(array, 1024),
    "flatbuffers, sized in advance": lambda: encode_with_flatbuffers(array, 8 * array.size + 1024),
}
for route in routes.values():
    assert np.array_equal(ppx.decode(route()), array)
rounds = [[timeit.timeit(route, number=5) / 5 for route in routes.values()] for _ in range(15)]
for name, seconds in zip(routes, np.median(rounds, 0), strict=True):
    print(f"{name:32}{1000 * seconds:7.2f} ms")
