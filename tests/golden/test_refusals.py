"""What PyTorch refuses is refused, and so is what cannot be run, with its line."""

import tracemalloc

import pytest
from tests.golden.kernels import kernel, tensor

from opscope.base import InputError, OpscopeError, UnsupportedError

ROW, ANY_ROW, ANY = tensor("5"), tensor("?"), tensor("?,?")


@pytest.mark.parametrize(
    ("op", "operands", "result", "complaint"),
    [
        ("slice.Tensor", [0, None, None, -1], ANY_ROW, "must be positive"),
        ("constant_pad_nd", [[0, -7], 0], ANY_ROW, "cannot crop"),
        ("constant_pad_nd", [[1], 0], ANY_ROW, "not a list of pairs"),
        ("constant_pad_nd", [[1, 1, 1, 1], 0], ANY_ROW, "not a list of pairs"),
        ("broadcast_to", [[-1, 5]], ANY, "cannot expand"),
        ("relu", [], tensor("4"), r"has shape \[5\]"),
        ("dropout", [0.5, True], ROW, r"model\.eval"),
    ],
)
def test_invalid_arguments(golden_of, op, operands, result, complaint):
    with pytest.raises(InputError, match=rf"line \d+: .*{complaint}"):
        golden_of(kernel({"%x": ROW}, (op, ["%x", *operands], result)))


def test_gather_does_not_count_from_the_end(golden_of):
    text = kernel(
        {"%x": ROW},
        ("full", [[2], -1, None, None, None, None], tensor("2", "si64")),
        ("gather", ["%x", 0, "%0", False], tensor("2")),
    )
    with pytest.raises(InputError, match="index -1 is out of range"):
        golden_of(text)


def test_an_unsupported_op_is_named_before_anything_runs(golden_of):
    text = kernel({"%x": ROW}, ("relu", ["%x"], tensor("4")), ("i0", ["%0"], ROW))
    with pytest.raises(UnsupportedError, match=r"line 3: torch\.aten\.i0 is not"):
        golden_of(text)


def test_a_list_is_no_output(golden_of):
    text = kernel({"%x": ROW}, ("split.Tensor", ["%x", 3, 0], "!torch.list<vtensor>"))
    with pytest.raises(UnsupportedError, match="only tensors of plain numbers"):
        golden_of(text)


@pytest.mark.parametrize(
    ("dtype", "op", "complaint"),
    [
        ("f4E2M1FN", "_to_copy", "only moves and views"),
        ("!torch.qint8", "relu", "dequantise them first"),
        ("!torch.qint8", "dequantize.self", "has no scale"),
    ],
)
def test_stored_integers_do_not_pass_for_values(golden_of, dtype, op, complaint):
    with pytest.raises(OpscopeError, match=f"line 2: .*{complaint}"):
        golden_of(kernel({"%x": tensor("5", dtype)}, (op, ["%x"], ROW)))


def test_a_store_that_would_be_lost_is_refused(golden_of):
    text = kernel(
        {"%x": ROW},
        ("as_strided", ["%x", [2], [2], None], tensor("2")),
        ("relu_", ["%0"], tensor("2")),
    )
    with pytest.raises(UnsupportedError, match=r"relu_ on the result of .*as_strided"):
        golden_of(text)


MILLION = 10**6
TALL, WIDE = tensor(f"{MILLION},1"), tensor(f"1,{MILLION}")


@pytest.mark.parametrize(
    ("arguments", "step"),
    [
        ({"%x": ANY}, ("relu", ["%x"], ANY)),
        (
            {"%x": TALL, "%y": WIDE},
            ("mm", ["%x", "%y"], tensor(f"{MILLION},{MILLION}")),
        ),
        ({"%x": TALL, "%y": WIDE}, ("mm", ["%x", "%y"], ANY)),
        ({"%x": TALL, "%y": WIDE}, ("mul.Tensor", ["%x", "%y"], ANY)),
        ({"%x": TALL}, ("expand", ["%x", [-1, MILLION], False], ANY)),
        ({"%x": TALL}, ("repeat", ["%x", [1, MILLION]], ANY)),
        ({"%x": TALL}, ("constant_pad_nd", ["%x", [0, MILLION], 0], ANY)),
        ({"%x": TALL}, ("scaled_dot_product_attention", ["%x", "%x", "%x"], TALL)),
        ({}, ("arange", [MILLION**2], ANY_ROW)),
    ],
)
def test_too_large_a_tensor_is_refused_unallocated(golden_of, arguments, step):
    tracemalloc.start()
    try:
        with pytest.raises(UnsupportedError, match=r"line \d+: .* too large"):
            golden_of(kernel(arguments, step), dims=(MILLION,))
        assert tracemalloc.get_traced_memory()[1] < 10**8
    finally:
        tracemalloc.stop()
