import ml_dtypes
import numpy as np
import pytest

from opscope.base import InputError
from opscope.tensors import (
    DTYPES,
    LAYOUTS,
    Blocking,
    dtype_named,
    parse_shape,
    round_to,
    spacing,
    to_float64,
)

SMALL_FLOATS = [d for d in DTYPES if d.kind == "float" and d.bits <= 16]


def all_values(dtype):
    codes = np.arange(1 << dtype.bits).astype(f"u{dtype.numpy.itemsize}")
    return to_float64(codes.view(dtype.numpy))


@pytest.mark.parametrize(
    "name", ["bfloat16", "bf16", "DT_BF16", "ACL_BF16", "torch.bfloat16", "bfloat16_t"]
)
def test_a_dtype_has_many_names(name):
    assert dtype_named(name).numpy == ml_dtypes.bfloat16


def test_no_two_dtypes_share_a_name():
    for dtype in DTYPES:
        for name in filter(None, (dtype.name, dtype.mlir, dtype.cann, *dtype.aliases)):
            assert dtype_named(name) == dtype


def test_hifloat8_follows_its_definition():
    values = all_values(dtype_named("hifloat8"))
    known = {0x01: 2**-22, 0x07: 2**-16, 0x08: 1, 0x0F: 1.875, 0x10: 2, 0x18: 0.5}
    known |= {0x20: 4, 0x38: 0.125, 0x40: 16, 0x60: 256, 0x6E: 32768, 0x7E: 2**-15}
    known |= {0x00: 0, 0x6F: np.inf, 0xEF: -np.inf}
    assert {code: values[code] for code in known} == known
    assert np.isnan(values[0x80])
    assert np.array_equal(values[0x81:], -values[0x01:0x80])
    assert np.unique(values).size == 256


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_rounding_goes_to_the_nearest_value_in_one_step(dtype):
    values = all_values(dtype)
    levels = np.unique(values[np.isfinite(values) & (values > 0)])
    low, high = levels[:-1], levels[1:]
    middle = (low + high) / 2
    # So near a tie that a detour through float32 would land on it.
    for nudge, expected in ((1 - 1e-12, low), (1 + 1e-12, high)):
        assert np.array_equal(to_float64(round_to(middle * nudge, dtype)), expected)
    assert np.array_equal(spacing(low, dtype), high - low)
    assert levels[-1] == dtype.largest


def test_layouts_agree_with_msprobes_converters(cases):
    with np.load(cases / "tensors" / "offsets.npz") as archive:
        recorded = dict(archive)
    assert {key.split()[0] for key in recorded} == set(LAYOUTS)
    for key, offsets in recorded.items():
        layout, origin = key.replace(" ND", " BMC").split()
        blocking = Blocking(LAYOUTS[layout], offsets.shape, origin, 16)
        assert np.array_equal(blocking.offsets(np.arange(offsets.size)), offsets.flat)
        logical, dirty = blocking.unblock(np.arange(blocking.size))
        assert np.array_equal(logical, offsets)
        assert dirty == blocking.size - offsets.size


@pytest.mark.parametrize("text", ["2,3", "2x3", "[2, 3]", "(2, 3,)", "2，3", " 2 3 "])
def test_a_shape_as_people_type_it(text):
    assert parse_shape(text) == (2, 3)


@pytest.mark.parametrize("text", ["2,,3", "-1,3", "2.5", "1e3", "9999999,9999999"])
def test_what_is_no_shape(text):
    with pytest.raises(InputError, match="shape"):
        parse_shape(text)
