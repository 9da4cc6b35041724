"""Docstrings exist, and every example in them, in the docs and in examples/ runs."""

import doctest
import inspect
import pkgutil
import sys

import numpy as np
import pytest
from support import ROOT, run

import tftensor as tft

MODULES = [
    "tftensor",
    *(module.name for module in pkgutil.walk_packages(tft.__path__, "tftensor.")),
]


def test_every_public_name_has_a_docstring():
    public = {name: getattr(tft, name) for name in tft.__all__}
    for cls in (tft.Tensor, tft.Dtype, tft.CShape):
        public |= {
            f"{cls.__name__}.{name}": getattr(cls, name) for name in dir(cls) if name[0] != "_"
        }
    assert [name for name, member in public.items() if not inspect.getdoc(member)] == []
    assert {name for name in vars(tft) if name[0] != "_"} == set(tft.__all__)


def test_every_element_wise_function_is_a_method_with_a_twin():
    from tftensor._functions import elementwise

    names = [
        name
        for name in tft.__all__
        if name in vars(elementwise) and name not in ("asarray", "Tensor")
    ]
    missing = {
        name
        for name in names
        if not (hasattr(tft.Tensor, name) and hasattr(tft.Tensor, name + "_"))
    }
    assert missing == {
        "real",
        "imag",
        "equal",
    }  # two properties, and a name that PyTorch uses otherwise


def test_the_reference_lists_every_name():
    text = (ROOT / "docs/python-api.md").read_text()
    words = set(text.replace("`", " ").replace("(", " ").replace(".", " ").split())
    names = {
        *tft.__all__,
        *(name for name in dir(tft.Tensor) if name[0] != "_" and name[-1] != "_"),
    }
    assert names - words == set()


def docstrings():
    """Also those of the methods that factories make, which doctest's own search passes over."""
    owners = [*(sys.modules[name] for name in MODULES), tft.Tensor]
    members = [member for owner in owners for _, member in inspect.getmembers(owner)]
    ours = [m for m in members if str(getattr(m, "__module__", "")).startswith("tftensor")]
    texts = {inspect.getdoc(member) or "" for member in (*owners, *ours)}
    pages = {
        path.read_text().replace("```", "")
        for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    }
    return sorted(text for text in texts | pages if ">>>" in text)


@pytest.mark.parametrize("text", docstrings(), ids=lambda text: text[:30])
def test_examples_in_the_text(text):
    test = doctest.DocTestParser().get_doctest(text, {"tft": tft, "np": np}, "example", None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("tour.py", "matmul: shapes (2, 3) and (2, 3) cannot be multiplied"),
        ("demo.py", f"on {tft.info()['isa']}"),
        pytest.param(
            "option_pricing.py", "in the memory of 1.0 arrays", marks=pytest.mark.unsanitized
        ),
    ],
)
def test_python_examples(script, expected):
    assert expected in run(sys.executable, ROOT / "examples" / script, PYTHONPATH=str(ROOT))


@pytest.mark.unsanitized
def test_the_c_example(tmp_path):
    program, folder = tmp_path / "fit_line", tft.get_library_dir()
    flags = [
        "-std=c11",
        "-Wall",
        "-Werror",
        f"-I{tft.get_include()}",
        f"-L{folder}",
        f"-Wl,-rpath,{folder}",
    ]
    run("cc", ROOT / "examples/fit_line.c", *flags, "-ltensor", "-o", program)
    assert run(program).startswith("y = 2 x + 1 ")
    assert "python" not in run("ldd", program).replace(folder, "")
