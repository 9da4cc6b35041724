"""The whole models that are timed. None needs a download."""

from typing import NamedTuple


class Input(NamedTuple):
    shape: tuple[int, ...]
    below: int = 0  # integers are drawn below this; with 0, normal floats


class ModelCase(NamedTuple):
    model: str  # an expression in the names of networks.py
    inputs: tuple[Input, ...]
    optimizer: str = ""  # of torch.optim; with none, the case is inference


IMAGE = Input((1, 3, 224, 224))
SMALL_STEP = "Adam step, 64-32-10, batch 32"
CASES = {
    "ResNet-18, one 224² image": ModelCase("resnet18()", (IMAGE,)),
    "MobileNetV2, one 224² image": ModelCase("mobilenet_v2()", (IMAGE,)),
    "Transformer 6x384, 128 tokens": ModelCase("Transformer(6, 384, 128)", (Input((1, 128), 256),)),
    "LSTM 2x128, 100 tokens": ModelCase("Tagger(128)", (Input((1, 100), 256),)),
    "Policy 24-64-64-6, one state": ModelCase(
        "perceptron(24, 64, 64, 6, activation=nn.Tanh)", (Input((1, 24)),)
    ),
    "Neural ODE, 40 steps": ModelCase("NeuralOde(40)", (Input((16, 4)),)),
    "SGD step, ResNet-8, batch 32": ModelCase(
        "resnet8()", (Input((32, 3, 32, 32)), Input((32,), 10)), "SGD"
    ),
    "AdamW step, transformer 4x128, 8x64 tokens": ModelCase(
        "Transformer(4, 128, 64)", (Input((8, 64), 256),) * 2, "AdamW"
    ),
    "Adam step, LSTM 2x128, 16x50 tokens": ModelCase(
        "Tagger(128)", (Input((16, 50), 256), Input((16, 50), 16)), "Adam"
    ),
    "Adam step, 784-512-512-10, batch 128": ModelCase(
        "perceptron(784, 512, 512, 10)", (Input((128, 784)), Input((128,), 10)), "Adam"
    ),
    SMALL_STEP: ModelCase("perceptron(64, 32, 10)", (Input((32, 64)), Input((32,), 10)), "Adam"),
    "Adam step, neural ODE, 20 steps": ModelCase("NeuralOde(20)", (Input((16, 4)),) * 2, "Adam"),
    "Adam step, second derivatives, 512 points": ModelCase(
        "Poisson()", (Input((512, 2)), Input((512,))), "Adam"
    ),
}
