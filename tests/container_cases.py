"""Changes to a Sequential of the digits 1, 2 and 3, with the names and the digits that result."""

CHANGES = [
    ("s.fc = d(4)", "0 1 2 fc", 1234),
    ("s.fc = d(4); s.last = d(5); s.fc = d(6)", "0 1 2 fc last", 12365),
    ("s.fc = None; s.fc = d(4); assert s.fc is s[-1]", "0 1 2 fc", 1234),
    ("s.fc = d(4); del s.fc; assert not hasattr(s, 'fc')", "0 1 2", 123),
    ("s.fc = d(4); s[3] = d(5); s.append(d(6))", "0 1 2 fc 4", 12356),
    ("s.fc = d(4); del s[0]", "0 1 2", 234),
    ("s.note = 'text'", "0 1 2", 123),
    ("setattr(s, '0', d(4)); assert getattr(s, '0') is s[0]", "0 1 2", 423),
    ("setattr(s, '3', d(4))", "0 1 2 3", 1234),
    ("delattr(s, '1')", "0 2", 13),
    ("s[1] = d(4)", "0 1 2", 143),
    ("s[0], s[-1] = s[-1], s[0]", "0 1 2", 321),
    ("del s[-2]", "0 1", 13),
    ("del s[:2]", "0", 3),
    ("s.insert(0, d(4)); s.insert(-1, d(5)); s.insert(5, d(6))", "0 1 2 3 4 5", 412536),
    ("s.append(s.pop(0))", "0 1 2", 231),
    ("s.extend([d(4), d(5)])", "0 1 2 3 4", 12345),
    ("s += nn.Sequential(d(4))", "0 1 2 3", 1234),
    ("s = s + s", "0 1 2 3 4 5", 123123),
    ("s = 2 * s", "0 1 2 3 4 5", 123123),
    ("s = nn.Sequential(OrderedDict(b=d(5), a=d(4))); s.b = d(6)", "b a", 64),
]


def changed(library, source):
    """The names of the modules after the change, and the digits in the order that they ran."""
    nn = library.nn

    def digit(value):
        layer = nn.Linear(1, 1)
        state = {"weight": library.tensor([[10.0]]), "bias": library.tensor([float(value)])}
        layer.load_state_dict(state)
        return layer

    names = {"nn": nn, "d": digit, "s": nn.Sequential(digit(1), digit(2), digit(3))}
    exec(f"from collections import OrderedDict; {source}", names)
    saved = [key.removesuffix(".bias") for key in names["s"].state_dict() if "bias" in key]
    return " ".join(saved), names["s"](library.zeros(1)).item()
