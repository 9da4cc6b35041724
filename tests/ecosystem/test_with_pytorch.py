"""DLPack with PyTorch, and our structures against the dlpack.h that PyTorch ships."""

import pathlib

import numpy as np
import pytest
import safetensors.torch
import torch
from container_cases import CHANGES, changed
from support import DTYPES, ROOT, assert_same_bits, run, run_python

import tftensor as tft


@pytest.mark.parametrize("dtype", [*DTYPES, "float16", "bfloat16"])
def test_both_directions_share(dtype):
    theirs = (torch.arange(24) % 5).reshape(2, 3, 4).to(getattr(torch, dtype))
    for view in (theirs, theirs.permute(2, 0, 1)[1::2], theirs[1, 2, 3], theirs[0].expand(2, 3, 4)):
        for ours in (
            tft.from_dlpack(view),
            tft.asarray(view, copy=False),
            tft.from_dlpack(torch.utils.dlpack.to_dlpack(view)),
        ):
            assert (ours.dtype, ours.tolist()) == (dtype, view.tolist())
            for back in (torch.from_dlpack(ours), torch.from_dlpack(ours.__dlpack__())):
                assert (back.dtype, back.data_ptr()) == (view.dtype, view.data_ptr())
                assert (back.shape, back.stride()) == (view.shape, view.stride())
    assert torch.from_dlpack(tft.from_dlpack(theirs[:, :0])).shape == (2, 0, 4)


def test_writes_show_on_the_other_side():
    ours = tft.zeros(3)
    theirs = torch.from_dlpack(ours)
    ours.add_(1)
    theirs.mul_(3)
    copied = tft.tensor(theirs)
    del ours
    assert theirs.add_(1).tolist() == [4, 4, 4]
    assert copied.tolist() == [3, 3, 3]


def test_a_reversed_tensor_does_not_abort_pytorch():
    assert torch.from_dlpack(tft.arange(3)[::-1]).tolist() == [2, 1, 0]
    assert torch.from_dlpack(tft.ones(1, 2)[::-1]).tolist() == [[1, 1]]


def test_lazily_negated_and_unaligned_tensors_keep_their_values():
    conjugate = torch.tensor([1 + 2j]).conj()
    unaligned = torch.frombuffer(
        bytearray(b"x" + np.int32(7).tobytes()), dtype=torch.int32, offset=1
    )
    for theirs, expected in [(conjugate, [1 - 2j]), (conjugate.imag, [-2]), (unaligned, [7])]:
        assert tft.asarray(theirs).tolist() == expected
        with pytest.raises(ValueError, match="copy=False"):
            tft.asarray(theirs, copy=False)


@pytest.mark.parametrize("key", [True, False, 1, [1], [True, False, True]])
def test_its_tensors_index_ours(key):
    assert tft.arange(3)[torch.tensor(key)].tolist() == np.arange(3)[key].tolist()


@pytest.mark.parametrize(
    "code",
    [
        "x.norm()", "x.norm(None, 1)", "x.norm(1, (0, 2), True)", "x.norm(p=3, dim=0)",
        "x.norm('fro', dim=[1, 2], keepdim=True)", "x.norm(float('inf'), -1)",
        "x.norm(dtype=x.double().dtype)", "x.type_as(x.double())",
    ],
)  # fmt: skip
def test_methods_and_their_gradients(code, rng):
    values = rng.standard_normal((2, 3, 4), "float32")
    ours, theirs = (library.tensor(values, requires_grad=True) for library in (tft, torch))
    actual, expected = (eval(code, {"x": x}) for x in (ours, theirs))
    for made in (actual, expected):
        made.square().sum().backward()
    for a, b in ((actual, expected), (ours.grad, theirs.grad)):
        torch.testing.assert_close(torch.from_dlpack(a.detach()), b.detach())


def test_what_cannot_come():
    with pytest.raises(BufferError, match="detach"):
        tft.asarray(torch.ones(2, requires_grad=True))
    with pytest.raises(TypeError, match="8 bits"):
        tft.from_dlpack(torch.ones(2).to(torch.float8_e5m2))
    with pytest.raises(tft.RankError):
        tft.from_dlpack(torch.ones((1,) * 9))


def test_holders_at_exit():
    printed = run_python("""
        import builtins, torch
        kept = builtins.kept = [tft.from_dlpack(torch.ones(3))]
        kept += [torch.from_dlpack(tft.from_numpy(np.ones(3)))]
        kept += [kept, kept[0].__dlpack__(), torch.from_dlpack(kept[0]), tft.asarray(kept[1])]
    """)
    assert printed == ""


FIELDS = {
    "DLDevice": "device_type device_id",
    "DLDataType": "code bits lanes",
    "DLTensor": "data device ndim dtype shape strides byte_offset",
    "DLManagedTensor": "dl_tensor manager_ctx deleter",
    "DLManagedTensorVersioned": "version.major version.minor manager_ctx deleter flags dl_tensor",
}
CONSTANTS = {
    "DL_MAJOR": "DLPACK_MAJOR_VERSION", "DL_CPU": "kDLCPU", "DL_CUDA_HOST": "kDLCUDAHost",
    "DL_ROCM_HOST": "kDLROCMHost", "DL_INT": "kDLInt", "DL_UINT": "kDLUInt", "DL_FLOAT": "kDLFloat",
    "DL_BFLOAT": "kDLBfloat", "DL_COMPLEX": "kDLComplex", "DL_BOOL": "kDLBool",
    "DL_READ_ONLY": "DLPACK_FLAG_BITMASK_READ_ONLY",
    "DL_IS_COPIED": "DLPACK_FLAG_BITMASK_IS_COPIED",
}  # fmt: skip
REAL_HEADER = pathlib.Path(torch.__file__).parent / "include/ATen/dlpack.h"


def run_c(folder, header, body, *flags):
    source = folder / "program.c"
    includes = f'#include <stddef.h>\n#include <stdio.h>\n#include "{header}"\n'
    source.write_text(f'{includes}#include "libtensor.h"\nint main(void) {{ {body} }}')
    run(
        "cc", "-Wall", "-Werror", source, f"-I{tft.get_include()}", *flags, "-o", folder / "program"
    )
    return run(folder / "program")


def test_our_structures_are_the_standards(tmp_path):
    def layout(header, constants):
        values = [*constants, *(f"sizeof({name})" for name in FIELDS)]
        for name, fields in FIELDS.items():
            for field in fields.split():
                values += [f"offsetof({name}, {field})", f"sizeof((({name} *)0)->{field})"]
        return run_c(tmp_path, header, "".join(f'printf("%d ", (int){v});' for v in values))

    ours = layout(ROOT / "libtensor/src/formats/dlpack.h", CONSTANTS)
    assert ours == layout(REAL_HEADER, CONSTANTS.values())


def test_a_c_program_with_the_real_header(tmp_path):
    body = """
        tft_array a, b;
        DLManagedTensorVersioned *versioned;
        DLManagedTensor *legacy;
        tft_memory_stats stats;
        if (tft_ones(&a, 2, (tft_dim_t[]){2, 3}, TFT_F64, TFT_CPU)) return 1;
        if (tft_to_dlpack(&versioned, a)) return 2;
        tft_release(a);
        if (tft_from_dlpack(&b, versioned) || tft_to_dlpack_legacy(&legacy, b)) return 3;
        tft_release(b);
        if (!tft_to_dlpack(NULL, NULL) || !tft_to_dlpack_legacy(&legacy, NULL)) return 4;
        if (!tft_from_dlpack(&b, NULL) || !tft_from_dlpack_legacy(NULL, legacy)) return 5;
        DLTensor *t = &legacy->dl_tensor;
        printf("%g %d %d ", ((double *)t->data)[5], t->dtype.bits, (int)t->strides[0]);
        legacy->deleter(legacy);
        tft_get_memory_stats(&stats);
        printf("%d", (int)(stats.live_arrays + stats.live_bytes));
    """
    folder = tft.get_library_dir()
    flags = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltensor"]
    assert run_c(tmp_path, REAL_HEADER, body, *flags) == "1 64 3 0"


@pytest.mark.parametrize(("source", "names", "digits"), CHANGES)
def test_pytorch_changes_a_sequential_alike(source, names, digits):
    assert changed(torch, source) == (names, digits)


@pytest.mark.parametrize("name", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"])
def test_every_float8_value(name, tmp_path):
    values = torch.arange(256, dtype=torch.uint8).view(getattr(torch, f"float8_{name}"))
    safetensors.torch.save_file({"a": values}, tmp_path / "a.safetensors")
    assert_same_bits(tft.load(tmp_path / "a.safetensors")["a"], values.float().numpy())
