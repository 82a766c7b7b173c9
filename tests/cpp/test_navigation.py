import re

import pytest
from tests.ascendc.kernels import write

from opscope.base import Task
from opscope.cpp import file_outline, find_definitions, find_in_files

HEADER = """#pragma once
#define CALL(T) Worker<T>().Run()
namespace demo {
constexpr int TILE = 8;  // int Fake() {
enum class Mode { FAST, SLOW };
template <typename T, class U = int>
class Worker : public Base<T> {
public:
    __aicore__ inline Worker() : size_{0}, rest_(1) {}
    __aicore__ inline void Run();
    TQue<QuePosition::VECIN, 2> queue;
};
template <typename T, class U>
__aicore__ inline void Worker<T, U>::Run() { const char* s = "}"; }
}
"""
ENTRY = """#include "worker.h"
extern "C" __global__ __aicore__ void demo(GM_ADDR x, GM_ADDR tiling)
{
    int count = TILE * data.length;
    if (TILING_KEY_IS(1)) { CALL(half); }
    Worker<half> op; op.Run(x, count, Mode::SLOW, op.queue, DataCopy);
}
"""


@pytest.fixture
def entry(tmp_path):
    files = {"op_kernel/demo.cpp": ENTRY, "op_kernel/worker.h": HEADER}
    field = "// 长度\nTILING_DATA_FIELD_DEF(uint32_t, length);".encode("gbk")
    return write(tmp_path, files | {"op_host/tiling.h": field, "build/x.h": "length"})


def test_outline():
    assert file_outline(HEADER) == [
        ("#define CALL", 2),
        ("enum Mode", 5),
        ("class Worker", 7),
        ("Worker::Worker()", 9),
        ("Worker::Run()", 14),
    ]
    assert file_outline(ENTRY) == [("demo()", 2), ("    key 1", 5)]


@pytest.mark.parametrize(
    ("line", "word", "expected"),
    [
        (1, "worker", "worker.h:1"),
        (4, "TILE", "worker.h:4"),
        (4, "length", "tiling.h:2"),
        (5, "CALL", "worker.h:2"),
        (6, "Worker", "worker.h:7"),
        (6, "Run", "worker.h:14"),
        (6, "x,", "demo.cpp:2"),
        (6, "count", "demo.cpp:4"),
        (6, "SLOW", "worker.h:5"),
        (6, "queue", "worker.h:11"),
        (6, "DataCopy", ""),
    ],
)
def test_go_to_definition(entry, line, word, expected):
    column = ENTRY.split("\n")[line - 1].index(word) + 1
    _, found = find_definitions(entry, line, column, {}, task=Task())
    assert " ".join(f"{m.path.name}:{m.line}" for m in found) == expected


def test_find_in_files_reads_unsaved_text_and_skips_builds(entry, tmp_path):
    found = []
    edited = {entry: "\n\n length + length"}
    find_in_files(
        tmp_path, re.compile("length"), edited, task=Task(on_partial=found.extend)
    )
    assert [(m.path.name, m.line, m.column) for m in found] == [
        ("tiling.h", 2, 33),
        ("demo.cpp", 3, 2),
    ]
