"""Sequential and ModuleList. PyTorch is put to the same table of changes."""

import copy
import pickle

import pytest
from container_cases import CHANGES, changed

import tftensor as tft
from tftensor import nn


@pytest.mark.parametrize(
    ("source", "names", "digits"),
    [
        *CHANGES,
        # PyTorch keeps the names in a slice, and fails or loses a module in the others.
        ("s = s[1:]", "0 1", 23),
        ("delattr(s, '0'); s.append(d(4))", "1 2 3", 234),
        ("s.fc = d(4); s.insert(0, d(5))", "0 1 2 3 4", 51234),
        ("s[1] = None", "0 2", 13),
        ("s.extend(s)", "0 1 2 3 4 5", 123123),
    ],
)
def test_what_is_saved_is_what_runs(source, names, digits):
    assert changed(tft, source) == (names, digits)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("s[3]", IndexError, "3 is out of range for 3 modules"),
        ("s[-4] = d(1)", IndexError, "-4 is out of range"),
        ("del s[3]", IndexError, "out of range"),
        ("s.insert(4, d(1))", IndexError, "out of range"),
        ("s['0']", TypeError, "str"),
        ("s[0] = abs", TypeError, "holds modules"),
        ("s.fc = d(1); s.fc = 1", TypeError, "not int"),
        ("s.extend([d(1), 1])", TypeError, "not int"),
        ("s.fc", AttributeError, "'Sequential' object has no attribute 'fc'"),
    ],
)
def test_bad_changes(source, error, message):
    with pytest.raises(error, match=message):
        changed(tft, source)


def test_only_a_number_names_an_item_of_a_list():
    modules = nn.ModuleList([nn.ReLU(), nn.ReLU()])
    modules.norm = nn.LayerNorm(1, bias=False)
    setattr(modules, "1", nn.Linear(1, 1, bias=False))
    assert [type(module) for module in modules] == [nn.ReLU, nn.Linear]
    assert list(modules.state_dict()) == ["1.weight", "norm.weight"]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_keeps_the_names(duplicate):
    twin = duplicate(nn.Sequential({"first": nn.Tanh(), "second": nn.ReLU()}))
    assert [twin.first, twin.second] == list(twin)
