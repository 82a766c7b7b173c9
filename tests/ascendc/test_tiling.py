import contextlib
import shutil
import struct
import subprocess
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.ascendc.kernels import announce, inspect, source, write

from opscope.ascendc import (
    decode_tiling,
    parse_dump,
    read_tiling_data,
    tiling_structs,
)
from opscope.base import InputError, Task

STRUCTS = {
    "padding": "struct S { uint8_t a; uint64_t b; uint16_t c, d[3]; bool e; };",
    "pack": "#pragma pack(push, 1)\nstruct I { char a; int b; };\n#pragma pack(pop)\n"
    "struct S { char a; I b; double c; };",
    "pack 2": "#pragma pack(2)\nstruct S { char a; uint64_t b; };\n#pragma pack()",
    "alignas": "struct alignas(32) S { char a; alignas(16) int b; };",
    "attribute": "struct S { char a; int b; } __attribute__((packed));",
    "constants": "#define N 3\nnamespace n { constexpr int M = N * 2 + 1; }\n"
    "enum { K = 2, L };\nstruct S { char a[n::M]; short b[L][N]; int c; };",
    "enums": "enum class E : uint8_t { A };\nenum F { B };\nusing T = uint16_t;\n"
    "typedef int64_t U;\nstruct S { E a; F b; T c; U d; };",
    "base": "struct B { uint64_t x; char y; };\nstruct S : public B { char a; };",
    "base with defaults": "struct B { uint64_t x = 0; char y = 0; };\n"
    "struct S : B { char a; };",
    "class": "class S { public: static constexpr int N = 2; int get() { return a; }\n"
    "uint32_t a = 0; uint64_t b[N] = {0, 0}; float c{1}; };",
    "template": "template <typename T, int N = 3> struct V { T v[N]; };\n"
    "struct S { V<char> a; V<double, 2> b; };",
    "nested": "struct S { struct I { char x; int y; }; char a; I b[2]; char c; };",
    "typedef": "typedef struct { char a; int b; } S;",
    "named typedef": "typedef struct Tag { char a; int b; } S;",
    "union": "union U { char x[5]; int y; };\nstruct S { char a; U b; char c; };",
    "cast": "enum class E { A, COUNT };\nconst static uint32_t N = 4U;\n"
    "struct S { char a[static_cast<size_t>(E::COUNT)]; long unsigned int b[N]; };",
    "lengths": "template <int N, int M = N * 2> struct V {\n"
    "static constexpr int K = M + 1; char v[K], w[N * 2]; };\n"
    "struct S { V<1 + 2> a; V<4> b; V<4, 1> c; char d; };",
    "instances": "template <class T, int N> struct V { using E = T;\n"
    "struct I { E x[N]; }; I i; char pad[40 - sizeof(T)]; };\n"
    "struct S { V<short, 3> a; V<V<double, 1>::E, 2>* f(); V<char, 5> b; char c; };",
    "traits": "struct A { static constexpr int N = 5; using T = short; };\n"
    "struct C { static constexpr int N = 7; using T = double; };\n"
    "template <class X> struct V { typename X::T v[X::N]; };\n"
    "struct S { V<C> a; V<A> b; alignas(double) char c; };",
}
HOST = """
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint16_t, x);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(uint8_t, flag);
TILING_DATA_FIELD_DEF_ARR(int16_t, 2, shape);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Demo, Outer)
REGISTER_TILING_DATA_CLASS(Demo_2, Inner)
"""
DATA = bytes(range(250, 256)) + b"ab cd |e>" + bytes(49) + b"\1\2\3"


def layout_of(kernel, head):
    report = kernel("REGISTER_TILING_DEFAULT(S);", head)
    return tiling_structs(report.kernel, task=Task()).layouts["S"]


@pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler")
@pytest.mark.parametrize("name", STRUCTS)
def test_a_layout_is_the_compilers(kernel, name):
    layout = layout_of(kernel, STRUCTS[name])
    claims = [f"sizeof(S) == {layout.size}"]
    claims += (
        f"offsetof(S, {member.name}) == {member.offset}"
        for member in layout.members
        if member.name != "B"
    )
    text = f"#include <stddef.h>\n#include <stdint.h>\n{STRUCTS[name]}\n"
    text += "".join(f"static_assert({claim});\n" for claim in claims)
    command = ["g++", "-std=c++17", "-w", "-fsyntax-only", "-x", "c++", "-"]
    outcome = subprocess.run(command, input=text, text=True, capture_output=True)
    assert outcome.stderr == ""


@pytest.mark.parametrize(
    "member", ["Other b;", "int b[LENGTH];", "int* b;", "int b : N;", "S b;"]
)
def test_nothing_is_guessed_after_an_unknown_member(kernel, member):
    layout = layout_of(kernel, f"struct S {{ int a; {member} int c; }};")
    assert [member.offset for member in layout.members] == [0, None, None]
    assert "size unknown" in layout.summary
    decoded = decode_tiling(layout, bytes(32))
    assert [value.name for value in decoded.values] == ["a"]
    assert "only the first fields" in decoded.note


@pytest.mark.parametrize(
    "head",
    [
        "constexpr int N = 2; template <int N> struct S { char a[N]; };",
        "template <int N> struct V { char v[N]; };\n"
        "template <> struct V<2> { double v; }; struct S { V<2> a; };",
        "struct S { char a; int : 4; };",  # 2 bytes on x86, and 4 on Arm
    ],
)
def test_a_size_that_is_open_stays_unknown(kernel, head):
    assert layout_of(kernel, head).size is None


@pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler")
@pytest.mark.parametrize("pack", ["", "2"])
def test_bit_fields_hold_what_the_compiler_stored(kernel, tmp_path, pack):
    head = (
        f"#pragma pack({pack})\nstruct S {{ uint8_t a; int32_t b : 20, c : 7;\n"
        "uint16_t : 3; uint64_t d : 40 = 0; int16_t e; bool f : 1, : 0, g : 1; };"
    )
    values = [200, -300000, 63, 2**39 + 5, -2, 0, 1]
    stored = f"static S s{{{str(values)[1:-1]}}}; fwrite(&s, sizeof s, 1, stdout);"
    text = f"#include <stdint.h>\n#include <stdio.h>\n{head}\nint main() {{{stored}}}"
    command = ["g++", "-std=c++20", "-o", tmp_path / "dump", "-x", "c++", "-"]
    subprocess.run(command, input=text, text=True, check=True)
    data = subprocess.check_output([tmp_path / "dump"])
    layout = layout_of(kernel, head)
    assert layout.size == len(data)
    assert [field.value for field in decode_tiling(layout, data).values] == values


def test_host_structs_are_chosen_by_key_laid_out_and_decoded(tmp_path):
    files = {"op_kernel/demo.cpp": source(announce(1, 2)), "op_host/tiling.h": HOST}
    report = inspect(write(tmp_path, files))
    structs = tiling_structs(report.kernel, task=Task())
    assert [structs.size_for(key) for key in report.keyset.keys] == [224, 8]
    layout = structs.layouts["Outer"]
    assert [member.offset for member in layout.members] == [0, 2, 8, 16, 216]
    assert "224 bytes, 13 of them padding" in layout.summary

    data = struct.pack("<Bx2h2xH6x50if4x", 1, -2, 3, 4, *range(50), 0.5)
    decoded = decode_tiling(layout, data)
    found = {value.name: value.value for value in decoded.values}
    expected = {"shape[0]": -2, "inner.x": 4, "cube.baseM": 8, "scale": 0.5}
    assert expected.items() <= found.items()
    assert decoded.note == ""
    assert "only 100 of the 224 bytes" in decode_tiling(layout, data[:100]).note
    assert "has only 224" in decode_tiling(layout, data * 2).note


def test_a_neighbouring_operator_may_register_the_struct(row_scale):
    (row_scale.parent / "other").mkdir()
    (row_scale / "op_host").rename(row_scale.parent / "other" / "op_host")
    report = inspect(row_scale)
    structs = tiling_structs(report.kernel, task=Task())
    assert structs.size_for(report.keyset.keys[0]) == 24


@pytest.mark.parametrize(
    "command",
    ["xxd", "xxd -p", "xxd -g1", "xxd -a", "hexdump -C", "od -tx1", "od -Ax -tx1z"],
)
def test_the_dumps_of_real_tools_are_read(command):
    if not shutil.which(command.split()[0]):
        pytest.skip("this tool is not installed")
    dump = subprocess.run(command.split(), input=DATA, capture_output=True, check=True)
    assert parse_dump(dump.stdout.decode()) == DATA


@pytest.mark.parametrize(
    "text",
    [
        "06 00 00 00 e8 03 00 00",
        "06000000E8030000",
        "{0x6, 0x0, 0x0, 0x0,\n 0xe8, 0x3, 0x0, 0x0};",
        "0x7ffc10 <tiling>:\t0x00000006\t0x000003e8",
        "00000000: 0600 0000 e803 0000  ........",
    ],
)
def test_pasted_hex_is_read(text, tmp_path):
    assert parse_dump(text) == struct.pack("<2I", 6, 1000)
    saved = write(tmp_path, {"dump.txt": f"{text}\r\n".encode("utf-8-sig")})
    assert read_tiling_data(saved) == struct.pack("<2I", 6, 1000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0000000 0006 0000 03e8 0000", "byte order"),
        ("00000000: 00000006 000003e8", "byte order"),
        ("0x6 0x1000", "same width"),
        ("00000000: 0600\n00000010: 0000", "does not follow"),
        ("06 0 00", "whole number"),
        ("", "no hex bytes"),
    ],
)
def test_unclear_hex_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_dump(text)


@given(st.lists(st.sampled_from([*"0f9 :*\n|,x", "0x", "000000", "  ", "00 "])))
def test_any_text_gives_bytes_or_a_clear_error(parts):
    with contextlib.suppress(InputError):
        assert parse_dump("".join(parts))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1024 2048 16 10", (1024, 2048, 16, 10)),
        ("16 32 48 64", (16, 32, 48, 64)),
        (
            "[INFO] OP(7,python):10:11 TilingData: 1000, 0, -1, 4096",
            (1000, 0, -1, 4096),
        ),
        ("0x7ffe0000:\t6\t1000\t0\t12", (6, 1000, 0, 12)),
        ("4294967296 7", (0, 1, 7, 0)),
    ],
)
def test_decimal_words_are_not_read_as_hex(text, words):
    layout = SimpleNamespace(name="S", size=16, data_size=16)
    assert struct.unpack("<4i", parse_dump(text, layout)) == words


@pytest.mark.parametrize("text", ["1024 2048 4096", "12 " * 16])
def test_digits_whose_radix_or_width_is_open_are_refused(text):
    with pytest.raises(InputError, match="may be decimal"):
        parse_dump(text, SimpleNamespace(name="S", size=16, data_size=16))
