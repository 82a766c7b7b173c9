// The Matmul object's ways to iterate, and what each waits for.
#include "tiles.h"

namespace opscope::cube {
namespace {

constexpr int32_t kDualFlag = 100, kSharedFlag = 101;  // clear of the user's

struct Computed {
  Tile tile;
  Sums sums;
  int32_t flag = 0;  // of the answer, if that has yet to be waited for
};

struct Progress {
  std::vector<Tile> tiles;
  Computed last;                // what L0C holds
  std::deque<Computed> ahead;   // what an asynchronous Iterate has computed
  std::deque<int32_t> answers;  // that a Wait call is to take
  int64_t delivered = 0;
};

Progress& ProgressOf(Matmul& matmul) {
  if (matmul.number < 0) {
    matmul.number = core->matmuls.size();
    core->matmuls.push_back(std::make_shared<Progress>());
  }
  return *static_cast<Progress*>(core->matmuls[matmul.number].get());
}

// An object that is not a client works on a cube core, and is idle on a vector core.
bool IsIdle(const Matmul& matmul) { return matmul.is_client == IsCubeCore(); }

std::vector<Tile> TilesOf(const Matmul& matmul) {
  const Shape &single = matmul.single, &base = matmul.base;
  const int64_t down = Blocks(single.m, base.m), across = Blocks(single.n, base.n);
  const int64_t depth = matmul.is_partial ? base.k : std::max<int64_t>(single.k, 1);
  std::vector<Tile> tiles;
  for (int64_t at = 0; at < down * across; ++at) {
    const int64_t row = matmul.goes_across ? at / across : at % down;
    const int64_t column = matmul.goes_across ? at % across : at / down;
    if (matmul.tiles == (row > column ? Tiles::kUpper : Tiles::kLower) && row != column) continue;
    for (int64_t k = 0, m = row * base.m, n = column * base.n; k < single.k; k += depth) {
      tiles.push_back({{m, n, k},
                       {std::min(base.m, single.m - m), std::min(base.n, single.n - n),
                        std::min(depth, single.k - k)}});
    }
  }
  return tiles;
}

struct Placed {
  Sums sums;
  Tensor target;
  Layout layout;
};

// Runs `work(request, store)`. What is for the client's own memory is copied there afterwards.
template <typename Work>
void Serve(Matmul& matmul, const Delivery& delivery, const char* name, Work work) {
  std::vector<Placed> local;
  int32_t flag;
  {
    const Request request(name);
    work(request, [&](Sums& sums, Tensor target, const Layout& layout) {
      if (matmul.is_client && !IsGlobal(target))
        return local.push_back({std::move(sums), target, layout});
      StoreTile(sums, target, layout, delivery.atomic, name);
    });
    flag = delivery.waits || delivery.will_wait || !local.empty() ? request.Answer() : 0;
  }
  if (!delivery.waits && local.empty()) {
    if (flag) ProgressOf(matmul).answers.push_back(flag);
    return;
  }
  AwaitAnswer(name, flag);
  for (const Placed& each : local)
    StoreTile(each.sums, each.target, each.layout, Fold::kNone, name);
  // Public operators compute on the result at once, with no flag of their own.
  if (!local.empty()) Order(name, Pipe::kMte2, Pipe::kV);
  if (!delivery.waits && delivery.will_wait) ProgressOf(matmul).answers.push_back(0);
}

// With both operands shared, the two vector cores ask together and one product serves both.
void MeetTwin(const Matmul& matmul, const char* name) {
  if (!matmul.is_shared || !matmul.is_client) return;
  SignalCores(name, kSharedFlag, Pipe::kMte3, Scope::kTwins);
  AwaitCores(name, kSharedFlag);
}

Computed Next(Matmul& matmul, const char* name) {
  Progress& progress = ProgressOf(matmul);
  if (progress.ahead.empty()) {
    if (progress.last.sums.values.empty()) EndRun(Misuse(Here(name), "has no Iterate before it"));
    return progress.last;
  }
  Computed next = std::move(progress.ahead.front());
  progress.ahead.pop_front();
  AwaitAnswer(name, next.flag);
  return next;
}

}  // namespace

bool MatmulIterate(Matmul& matmul, bool waits, bool adds, Tensor l0c) {
  constexpr const char* kName = "Iterate";
  if (IsIdle(matmul)) return false;
  Progress& progress = ProgressOf(matmul);
  const bool is_first = !matmul.iterated;
  if (is_first) CheckUse(matmul, kName), progress.tiles = TilesOf(matmul), progress.delivered = 0;
  if (matmul.iterated >= std::ssize(progress.tiles)) return false;
  const Tile& tile = progress.tiles[matmul.iterated++];
  if (matmul.is_client && !waits) {
    if (!is_first) return true;
    const Request request(kName);
    for (const Tile& each : progress.tiles) {
      Computed& next = progress.ahead.emplace_back(Computed{each, {}});
      AddTile(next.sums, matmul, each, request, kName);
      Order(kName, Pipe::kM, Pipe::kFix);
      next.flag = request.Answer();
    }
    return true;
  }
  const Request request(kName);
  Computed& last = progress.last;
  last.tile = tile;
  if (!adds) last.sums = {};
  const Layout layout = Layout::Nz(kFractalRows, Aligned(tile.size.m, kFractalRows));
  if (l0c.address && adds) {
    Instruction mmad(kName, Pipe::kM);
    last.sums = ReadMatrix<double>(mmad, l0c, layout, tile.size.m, tile.size.n);
  }
  AddTile(last.sums, matmul, tile, request, kName);
  if (l0c.address) {
    Instruction mmad(kName, Pipe::kM);
    WriteMatrix(mmad, l0c, layout, last.sums);
  }
  return true;
}

void MatmulDeliver(Matmul& matmul, Delivery delivery, Tensor also) {
  constexpr const char* kName = "GetTensorC";
  if (IsIdle(matmul)) return;
  Computed next = Next(matmul, kName);
  // What was computed ahead waits in the workspace, tile by tile.
  const bool is_packed = delivery.is_sequential || (next.flag && !IsGlobal(delivery.target));
  Serve(matmul, delivery, kName, [&](const Request& request, auto store) {
    FinishTile(next.sums, matmul, next.tile, request, kName);
    for (Tensor target :
         also.address ? std::vector{delivery.target, also} : std::vector{delivery.target}) {
      const Layout layout =
          is_packed ? Packed(matmul, next.tile.size) : PlacingOfC(matmul, target, false).layout;
      store(next.sums,
            Shifted(target, is_packed ? 0 : layout.At(next.tile.first.m, next.tile.first.n)),
            layout);
    }
  });
}

uint8_t* MatmulDeliverToWorkspace(Matmul& matmul) {
  if (IsIdle(matmul)) return nullptr;
  if (!matmul.workspace.address)
    EndRun(Misuse(Here("GetTensorC"), "has no SetWorkspace before it"));
  const Tensor target = Shifted({matmul.workspace.address, kNoBuffer, matmul.c.type},
                                ProgressOf(matmul).delivered++ * matmul.base.m * matmul.base.n);
  MatmulDeliver(matmul, {target, Fold::kNone, true, true}, {});
  return target.address;
}

void MatmulIterateAll(Matmul& matmul, Delivery delivery, bool is_fake) {
  constexpr const char* kName = "IterateAll";
  if (matmul.is_dual && !IsCubeCore()) {
    SignalCores(kName, kDualFlag, Pipe::kMte3, Scope::kPartners);
    if (delivery.waits) AwaitCores(kName, kDualFlag);
  }
  if (IsIdle(matmul)) return;
  if (matmul.is_dual) AwaitCores(kName, kDualFlag);
  is_fake |= matmul.is_shared && matmul.is_client && core->sub_block;
  if (!is_fake) CheckUse(matmul, kName);
  MeetTwin(matmul, kName);
  Serve(matmul, delivery, kName, [&](const Request& request, auto store) {
    if (is_fake) return;
    const Layout whole = PlacingOfC(matmul, delivery.target, false).layout;
    const bool is_one = matmul.tiles == Tiles::kAll && !delivery.is_sequential;
    int64_t packed = 0;
    for (const Tile& tile : is_one ? std::vector<Tile>{{{}, matmul.single}} : TilesOf(matmul)) {
      Sums sums;
      AddTile(sums, matmul, tile, request, kName);
      FinishTile(sums, matmul, tile, request, kName);
      if (delivery.is_sequential) {
        store(sums, Shifted(delivery.target, packed), Packed(matmul, tile.size));
        packed += tile.size.m * tile.size.n;
      } else {
        store(sums, Shifted(delivery.target, whole.At(tile.first.m, tile.first.n)), whole);
      }
    }
  });
  if (delivery.waits) MeetTwin(matmul, kName);
  if (matmul.is_dual && (delivery.waits || delivery.will_wait)) {
    SignalCores(kName, kDualFlag, Pipe::kFix, Scope::kPartners);
  }
}

// The side with fewer matrices repeats each. Where C has no G axis, that axis is summed.
void MatmulIterateBatch(Matmul& matmul, Delivery delivery, Batches batches) {
  const char* name = batches.loops > 1 ? "IterateNBatch" : "IterateBatch";
  if (IsIdle(matmul)) return;
  CheckUse(matmul, name);
  const int64_t count = std::max(batches.a, batches.b);
  if (std::min(batches.a, batches.b) <= 0 || count % std::min(batches.a, batches.b)) {
    EndRun(Misuse(Here(name), "has " + std::to_string(batches.a) + " and " +
                                  std::to_string(batches.b) +
                                  " matrices, of which neither is a multiple of the other"));
  }
  const bool sums_groups = matmul.c.batching != Batching::kNormal && matmul.c.layout.g == 1;
  const int64_t group =
      sums_groups ? std::max({matmul.a.layout.g, matmul.b.layout.g, int64_t{1}}) : 1;
  const Placing a = PlacingOfA(matmul, true), b = PlacingOfB(matmul, true);
  Placing c = PlacingOfC(matmul, delivery.target, true);
  if (delivery.is_sequential && matmul.c.format != Format::kNz) {
    c.layout = Packed(matmul, matmul.single);
    c.batch_stride = matmul.single.m * c.layout.row_pitch;
  }
  // In BSNGD, a row holds the heads of one B, and the next B follows all its rows.
  const auto offset = [&](const MatmulSide& side, const Placing& placing, int64_t rows,
                          int64_t at) {
    const int64_t heads = side.layout.n * side.layout.g;
    if (side.batching != Batching::kBsngd || heads <= 0) return at * placing.batch_stride;
    return at / heads * rows * placing.layout.row_pitch + at % heads * placing.batch_stride;
  };
  const auto [m, n, k] = matmul.single;
  ProgressOf(matmul).delivered = 0;
  Serve(matmul, delivery, name, [&](const Request& request, auto store) {
    Sums sums;
    for (int64_t at = 0; at < count * batches.loops; ++at) {
      const int64_t left = at / (count / batches.a), right = at / (count / batches.b);
      const Tile tile{{},
                      matmul.single,
                      batches.a_stride && matmul.a.batching == Batching::kNormal
                          ? left * batches.a_stride
                          : offset(matmul.a, a, matmul.a.is_transposed ? k : m, left),
                      batches.b_stride && matmul.b.batching == Batching::kNormal
                          ? right * batches.b_stride
                          : offset(matmul.b, b, matmul.b.is_transposed ? n : k, right),
                      matmul.has_batch_bias ? at * n : 0,
                      true};
      AddTile(sums, matmul, tile, request, name);
      if ((at + 1) % group && at + 1 < count * batches.loops) continue;
      FinishTile(sums, matmul, tile, request, name);
      const int64_t place =
          delivery.is_sequential ? at / group * c.batch_stride : offset(matmul.c, c, m, at / group);
      store(sums, Shifted(delivery.target, place), c.layout);
      sums = {};
    }
  });
}

uint8_t* MatmulNextBatch(Matmul& matmul, Tensor target, int64_t count) {
  if (IsIdle(matmul)) return nullptr;
  Progress& progress = ProgressOf(matmul);
  if (!progress.delivered) MatmulWait(matmul, "GetBatchTensorC");
  const int64_t elements = count * matmul.single.m * Packed(matmul, matmul.single).row_pitch;
  const Tensor source = Shifted(matmul.workspace, progress.delivered++ * elements);
  const int64_t bytes = elements * SizeOf(source.type);
  if (target.address) CopyIn("GetBatchTensorC", target, source, {1, bytes, bytes, bytes}, nullptr);
  return source.address;
}

void MatmulWait(Matmul& matmul, const char* name) {
  if (matmul.is_dual && !IsCubeCore()) AwaitCores(name, kDualFlag);
  if (!matmul.is_client || IsCubeCore()) return;
  std::deque<int32_t>& answers = ProgressOf(matmul).answers;
  if (answers.empty()) {
    Finding stuck = Misuse(Here(name), "no asynchronous call has asked to be waited for");
    stuck.rule = "STUCK";
    EndRun(stuck);
  }
  AwaitAnswer(name, answers.front());
  answers.pop_front();
  MeetTwin(matmul, name);
}

}  // namespace opscope::cube
