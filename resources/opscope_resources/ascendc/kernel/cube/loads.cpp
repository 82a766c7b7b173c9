// Copies into and out of fractal layouts. They move bytes, whatever those were meant to be.
#include "matrices.h"

namespace opscope::cube {
namespace {

constexpr Space kGm = Space::kGlobal, kL1 = Space::kL1, kL0A = Space::kL0A, kL0B = Space::kL0B;

// The target's shadow must be clear already.
void MoveElement(const View& to, int64_t target, const View& from, int64_t source) {
  const int size = SizeOf(from.type);
  if (size == 2) {
    std::memcpy(to.data + 2 * target, from.data + 2 * source, 2);
  } else if (size) {
    std::memcpy(to.data + size * target, from.data + size * source, size);
  } else {
    int64_t nibble;
    LoadAll(from.type, from.data, source, 1, &nibble);
    StoreAll(from.type, to.data, target, 1, &nibble);
  }
  if (from.is_clean) return;
  const int bits = BitsOf(from.type), bytes = std::max(size, 1);
  if (const uint8_t origin = from.Origin(source * bits / 8, bytes)) {
    to.Mark(target * bits / 8, bytes, origin);
  }
}

// A square is `parts` fractals. Turned over, it is cut into fractals again.
void MoveSquares(const char* name, Tensor target, Tensor source, Squares at, int parts,
                 bool transposes) {
  if (!IsCubeCore() || !at.count) return;
  Instruction load(name, IsGlobal(source) ? Pipe::kMte2 : Pipe::kMte1);
  if (transposes) RequireIn(load, "source", source, {kL1});
  RequireIn(load, "source", source, {kL1, kGm});
  IsGlobal(source) ? RequireIn(load, "target", target, {kL1, kL0A, kL0B})
                   : RequireIn(load, "target", target, {kL0A, kL0B});
  const int64_t square = parts * kFractalBytes, step = at.source_stride * square;
  const int64_t back = std::max<int64_t>(-step * (at.count - 1), 0);
  source.address += at.first * square - back;
  const int64_t pitch = (1 + at.target_gap) * kFractalBytes;
  const int64_t inner = (1 + at.inner_gap) * kFractalBytes;
  const View from = load.Read(source, {square, at.count, std::abs(step)});
  const Area area = inner < pitch ? Area{kFractalBytes, parts, inner, at.count, pitch}
                                  : Area{kFractalBytes, at.count, pitch, parts, inner};
  const View to = load.Write(target, area, SpaceOf(target) == kL1 ? 32 : kFractalBytes);
  const int64_t width = WidthOf(source.type), each = kFractalRows * width;
  // The fractals of a float's square lie side by side, and those of a byte's one below the other.
  const Layout layout = Layout::Zz(width, std::max(width, kFractalRows));
  for (int64_t turn = 0; turn < at.count; ++turn) {
    const int64_t start = back + turn * step;
    if (!transposes) {
      to.CopyFrom(turn * pitch, from, start, square);
      continue;
    }
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t offset = turn * pitch + part * inner;
      const int64_t top = width > kFractalRows ? part * kFractalRows : 0;
      const int64_t left = width > kFractalRows ? 0 : part * width;
      to.Mark(offset, kFractalBytes, 0);
      for (int64_t column = 0; column < width; ++column) {
        const int64_t line = start / kFractalBytes * each + layout.At(left + column, top);
        for (int64_t row = 0; row < kFractalRows; ++row) {
          MoveElement(to, offset / kFractalBytes * each + row * width + column, from,
                      line + (row < width ? row : each + row - width));
        }
      }
    }
  }
}

Area PlainArea(const Reshaping& how) {
  return {how.row_bytes, how.rows, how.plain_pitch, how.count, how.plain_matrix_pitch};
}

// Of one matrix whose rows are cut into runs of `run` bytes.
Area FractalArea(const Reshaping& how, int64_t run) {
  const int64_t runs = Blocks(how.row_bytes, run);
  return how.row_pitch <= how.column_pitch
             ? Area{run, how.rows, how.row_pitch, runs, how.column_pitch}
             : Area{run, runs, how.column_pitch, how.rows, how.row_pitch};
}

template <typename Visit>
void ForEachRun(const Reshaping& how, int64_t matrix, int64_t run, Visit visit) {
  for (int64_t row = 0; row < how.rows; ++row) {
    for (int64_t at = 0; at < how.row_bytes; at += run) {
      visit(matrix * how.plain_matrix_pitch + row * how.plain_pitch + at,
            row * how.row_pitch + at / run * how.column_pitch, std::min(run, how.row_bytes - at));
    }
  }
}

}  // namespace

void ToFractals(Tensor target, Tensor source, Reshaping how) {
  if (PlainArea(how).IsEmpty() || IsElsewhere(target) || IsElsewhere(source)) return;
  Instruction copy("DataCopy", IsGlobal(source) ? Pipe::kMte2 : Pipe::kMte3);
  RequireIn(copy, "target", target, {kL1, Space::kUb});
  const View from = copy.Read(source, PlainArea(how));
  const Area area = FractalArea(how, 32);
  if (area.count > 1 && area.repeats > 1 &&
      area.repeat_stride % std::max<int64_t>(area.stride, 1) == 0 &&
      area.repeat_stride < area.count * area.stride) {
    record.Report(Misuse(copy.site(), "writes its " + std::to_string(how.rows) +
                                          " rows over each other: dstNzC0Stride is " +
                                          std::to_string(how.column_pitch / 32) +
                                          " and dstNzNStride is " +
                                          std::to_string(how.row_pitch / 32)));
  }
  for (int64_t matrix = 0; matrix < how.count; ++matrix, target.address += how.matrix_pitch) {
    const View to = copy.Write(target, area);
    ForEachRun(how, matrix, 32, [&](int64_t plain, int64_t offset, int64_t size) {
      to.CopyFrom(offset, from, plain, size);
      std::memset(to.data + offset + size, 0, 32 - size);
      to.Mark(offset + size, 32 - size, 0);
    });
  }
}

void FromFractals(Tensor target, Tensor source, Reshaping how) {
  if (PlainArea(how).IsEmpty() || IsElsewhere(source)) return;
  Instruction copy("DataCopy", Pipe::kMte3);
  const View to = copy.Write(target, PlainArea(how));
  for (int64_t matrix = 0; matrix < how.count; ++matrix, source.address += how.matrix_pitch) {
    const View from = copy.Read(source, FractalArea(how, how.row_pitch));
    ForEachRun(how, matrix, how.row_pitch, [&](int64_t plain, int64_t offset, int64_t size) {
      to.CopyFrom(plain, from, offset, size);
    });
  }
}

void LoadFractals(Tensor target, Tensor source, Squares squares, bool transposes) {
  if (transposes && IsCubeCore() && BitsOf(source.type) != 16) {
    Fail("LoadData", "transposes only 16-bit types; LoadDataWithTranspose takes the others");
  }
  MoveSquares("LoadData", target, source, squares, 1, transposes);
}

void LoadSquares(Tensor target, Tensor source, Squares squares) {
  const int64_t width = WidthOf(source.type);
  const int parts = std::max(width / kFractalRows, kFractalRows / width);
  MoveSquares("LoadDataWithTranspose", target, source, squares, parts, true);
}

// The map is NC1HWC0. A column of the unfolded matrix is a C1, a place in the filter and a C0.
void LoadUnfolded(Tensor target, Tensor source, Unfolding how) {
  const FeatureMap map = core->registers.maps[core->registers.map];
  const int64_t taps = how.down.size * how.across.size, plane = map.height * map.width;
  if (!IsCubeCore() || !(plane && taps && how.channels && how.rows && how.columns)) return;
  Instruction load("LoadData", Pipe::kMte1);
  RequireIn(load, "source", source, {kL1});
  RequireIn(load, "target", target, {kL0A, kL0B});
  const int64_t width = WidthOf(source.type);
  if (taps > 1 && how.channels % width)
    Unsupported("LoadData", "for a part of a block of channels");
  const auto places = [](int64_t size, const Window& window) {
    return (size - window.dilation * (window.size - 1) - 1) / std::max<int64_t>(window.stride, 1) +
           1;
  };
  const int64_t across = places(map.width + map.left + map.right, how.across);
  const int64_t all_rows = across * places(map.height + map.top + map.bottom, how.down);
  const bool is_right = SpaceOf(target) == kL0B, turns = is_right || how.transposes;
  if (turns && width > kFractalRows) load.Fail("transposes only types of 16 and 32 bits");
  const int64_t rows = Aligned(how.rows, is_right ? width : kFractalRows);
  const int64_t columns = Aligned(how.columns, turns ? kFractalRows : width);
  const Layout layout =
      is_right ? Layout::Nz(width, columns) : Layout::Zz(width, turns ? rows : columns);
  // The block of the map for each run of the matrix, or -1 for padding.
  std::vector<int64_t> blocks;
  int64_t low = plane, high = 0, first_plane = INT32_MAX, last_plane = -1;
  for (int64_t row = how.first_row; row < how.first_row + rows; ++row) {
    for (int64_t column = 0; column < columns; column += width) {
      const int64_t run = (how.first_column + column) / width, tap = run % taps, c1 = run / taps;
      const bool exists = row < all_rows && c1 * width < how.channels;
      const int64_t y = !exists ? -1
                                : row / across * how.down.stride - map.top +
                                      tap / how.across.size * how.down.dilation;
      const int64_t x = !exists ? -1
                                : row % across * how.across.stride - map.left +
                                      tap % how.across.size * how.across.dilation;
      const bool is_inside = y >= 0 && y < map.height && x >= 0 && x < map.width;
      blocks.push_back(is_inside ? c1 * plane + y * map.width + x : -1);
      if (!is_inside) continue;
      low = std::min(low, y * map.width + x), high = std::max(high, y * map.width + x + 1);
      first_plane = std::min(first_plane, c1), last_plane = std::max(last_plane, c1);
    }
  }
  const int64_t skipped = last_plane < 0 ? 0 : first_plane * plane + low;
  source.address += 32 * skipped;
  const View from =
      load.Read(source, {32 * (high - low), last_plane - first_plane + 1, 32 * plane});
  const int64_t bytes = rows * columns * 32 / width, size = std::max(SizeOf(source.type), 1);
  const View to = load.Write(target, {bytes}, kFractalBytes);
  to.Mark(0, bytes, 0);
  for (int64_t at = 0; at < bytes; at += size)
    std::memcpy(to.data + at, &core->registers.padding, size);
  auto block = blocks.begin();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; column += width, ++block) {
      if (*block < 0) continue;
      if (!turns) {
        to.CopyFrom(layout.At(row, column) * 32 / width, from, 32 * (*block - skipped), 32);
        continue;
      }
      for (int64_t at = 0, start = layout.At(column, row); at < width; ++at) {
        MoveElement(to, start + at * width, from, (*block - skipped) * width + at);
      }
    }
  }
}

void FillLocal(Tensor target, Operand value, int64_t repeats, int64_t blocks, int64_t gap) {
  if (IsElsewhere(target) || !repeats || !blocks) return;
  const int64_t unit = SpaceOf(target) == kL1 ? 32 : kFractalBytes;
  Instruction fill("Fill", unit == 32 ? Pipe::kMte2 : Pipe::kMte1);
  RequireIn(fill, "target", target, {kL1, kL0A, kL0B});
  const Area area{blocks * unit, repeats, (blocks + gap) * unit};
  const View to = fill.Write(target, area, unit);
  const int size = std::max(SizeOf(value.tensor.type), 1);
  area.ForEachRun([&](int64_t start, int64_t length) {
    for (int64_t at = 0; at < length; at += size)
      std::memcpy(to.data + start + at, &value.bits, size);
    to.Mark(start, length, 0);
  });
}

}  // namespace opscope::cube
