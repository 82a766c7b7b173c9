// How a product is split among cores, and into blocks that fit L0.
#include "host.h"

namespace matmul_tiling {
namespace {

constexpr int32_t kFractal = 16;

int32_t Parts(int64_t size, int64_t part) { return (size + part - 1) / part; }
int32_t Rounded(int64_t size, int64_t unit) { return Parts(size, unit) * unit; }
int32_t Either(int32_t given, int32_t otherwise) { return given > 0 ? given : otherwise; }
int32_t BitsOf(DataType type) { return ge::GetSizeInBytes(8, static_cast<ge::DataType>(type)); }
int32_t UnitOf(DataType type) { return std::max(kFractal, 256 / std::max(BitsOf(type), 1)); }

int64_t Room(fe::LocalMemType memory, int32_t given = -1) {
  return Either(given, opscope::node.chip.sizes[static_cast<int>(memory)]);
}

}  // namespace

int32_t MatmulApiTilingBase::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
  made_.M = m, made_.N = n, made_.Ka = ka, made_.Kb = kb;
  return 0;
}

#define OPSCOPE_LAYOUT(Side, S, D)                                                           \
  int32_t MatmulApiTilingBase::Set##Side##Layout(int32_t b, int32_t s, int32_t n, int32_t g, \
                                                 int32_t d) {                                \
    made_.Side##LayoutInfoB = b, made_.Side##LayoutInfo##S = s, made_.Side##LayoutInfoN = n; \
    made_.Side##LayoutInfoG = g, made_.Side##LayoutInfo##D = d;                              \
    return 0;                                                                                \
  }
OPSCOPE_LAYOUT(A, S, D)
OPSCOPE_LAYOUT(B, S, D)
OPSCOPE_LAYOUT(C, S1, S2)

int32_t MatmulApiTilingBase::SetBatchInfoForNormal(int32_t a, int32_t b, int32_t m, int32_t n,
                                                   int32_t k) {
  SetALayout(a, m, 1, 1, k), SetBLayout(b, n, 1, 1, k), SetCLayout(std::max(a, b), m, 1, 1, n);
  return SetBatchNum(std::max(a, b));
}

int32_t MatmulApiTilingBase::SetFixSplit(int32_t m, int32_t n, int32_t k) {
  for (int32_t size : {m, n}) {
    if (size != -1 && (size <= 0 || size % kFractal)) return -1;
  }
  return base_ = {m, n, k}, 0;
}

// The least work for the busiest core, where a split that leaves a tail counts as half more.
MatmulApiTilingBase::Sizes MatmulApiTilingBase::SplitAmongCores(const Sizes& shape) {
  const auto share = [&](int32_t Sizes::* axis, int32_t cores, int32_t fractal) {
    const int32_t unit = Either(unit_.*axis, Either(base_.*axis, fractal));
    const int32_t even = std::max(Rounded(Parts(shape.*axis, cores), unit), smallest_single_.*axis);
    return Either(single_.*axis,
                  std::min({even, shape.*axis, Either(largest_single_.*axis, even)}));
  };
  const auto cost = [&](const Sizes& own) {
    const bool is_even = shape.m % own.m == 0 && shape.n % own.n == 0 && shape.k % own.k == 0;
    const int64_t reads = base_.n > 0 ? own.n : int64_t{own.m} + own.n;
    return std::pair((is_even ? 1.0 : 1.5) * own.m * own.n * own.k, reads);
  };
  const int32_t cores = std::max(dim_, 1);
  Sizes best = {share(&Sizes::m, 1, 1), share(&Sizes::n, 1, 1), share(&Sizes::k, 1, 1)};
  for (int32_t k = splits_k_ ? cores : 1; k >= 1; --k) {
    for (int32_t m = cores / k; m >= 1; --m) {
      const Sizes own{share(&Sizes::m, m, UnitOf(a_)), share(&Sizes::n, cores / k / m, UnitOf(b_)),
                      share(&Sizes::k, k, UnitOf(a_))};
      const int64_t used = Parts(shape.m, own.m) * Parts(shape.n, own.n) * Parts(shape.k, own.k);
      if (used <= cores && cost(own) < cost(best)) best = own;
    }
  }
  return best;
}

// Starts from the recommended 128 by 256, and halves what is open until the block fits.
bool MatmulApiTilingBase::ChooseBase(const Sizes& single) {
  using Memory = fe::LocalMemType;
  const int32_t unit = UnitOf(a_), unit_n = UnitOf(b_);
  const auto start = [&](int32_t Sizes::* axis, int32_t usual, int32_t step) {
    const int32_t open = std::min(usual, Either(largest_base_.*axis, usual));
    return Either(base_.*axis, std::min(open, Rounded(single.*axis, step)));
  };
  int32_t m = start(&Sizes::m, 128, kFractal), n = start(&Sizes::n, 256, unit_n);
  const auto halve = [](int32_t& size, int32_t fixed, int32_t step) {
    return fixed <= 0 && size > step && (size = Rounded(size / 2, step));
  };
  const bool is_local = c_at_ != TPosition::GM && ub_ > 0;
  while (int64_t{m} * n * 4 > Room(Memory::L0_C, l0c_) ||
         (is_local && m * n * BitsOf(c_) / 8 > ub_)) {
    if (halve(n, base_.n, unit_n) || halve(m, base_.m, kFractal)) continue;
    if (int64_t{m} * n * 4 > Room(Memory::L0_C, l0c_)) return false;
    break;
  }
  const int64_t depth =
      8 * Room(Memory::L0_A) / 2 / std::max(m, n) / BitsOf(a_);  // for two buffers
  int32_t k = start(&Sizes::k, std::max<int32_t>(depth / unit, 1) * unit, unit);
  const auto a_bytes = [&] { return int64_t{m} * k * BitsOf(a_) / 8; };
  const auto b_bytes = [&] { return int64_t{n} * k * BitsOf(b_) / 8; };
  while (a_bytes() > Room(Memory::L0_A) || b_bytes() > Room(Memory::L0_B) ||
         a_bytes() + b_bytes() > Room(Memory::L1, l1_)) {
    if (!halve(k, base_.k, unit)) return false;
  }
  made_.baseM = m, made_.baseN = n, made_.baseK = k;
  made_.dbL0A = 2 * a_bytes() <= Room(Memory::L0_A) ? 2 : 1;
  made_.dbL0B = 2 * b_bytes() <= Room(Memory::L0_B) ? 2 : 1;
  made_.stepM = made_.stepN = made_.stepKa = made_.stepKb = made_.dbL0C = 1;
  made_.depthA1 = made_.depthB1 = 2 * (a_bytes() + b_bytes()) <= Room(Memory::L1, l1_) ? 2 : 1;
  made_.shareL1Size = made_.depthA1 * (a_bytes() + b_bytes()), made_.shareL0CSize = m * n * 4;
  return true;
}

int64_t MatmulApiTilingBase::GetTiling(AscendC::tiling::TCubeTiling& tiling) {
  opscope::OwnScratchSize("the matmul's GetTiling");
  const Sizes shape{Either(shape_.m, Either(made_.M, single_.m)),
                    Either(shape_.n, Either(made_.N, single_.n)),
                    Either(shape_.k, Either(std::min(made_.Ka, made_.Kb), single_.k))};
  if (std::min({shape.m, shape.n, shape.k, BitsOf(a_), BitsOf(b_)}) <= 0) return -1;
  const Sizes single = SplitAmongCores(shape);
  if (!ChooseBase(single)) return -1;
  SetOrgShape(Either(made_.M, shape.m), Either(made_.N, shape.n), Either(made_.Ka, shape.k),
              Either(made_.Kb, shape.k));
  cores_ = {Parts(shape.m, single.m), Parts(shape.n, single.n), Parts(shape.k, single.k)};
  made_.usedCoreNum = std::min<int64_t>(int64_t{cores_.m} * cores_.n * cores_.k, std::max(dim_, 1));
  made_.singleCoreM = single.m, made_.singleCoreN = single.n, made_.singleCoreK = single.k;
  made_.batchM = made_.batchN = made_.singleBatchM = made_.singleBatchN = 1;
  tiling = made_;
  return 0;
}

int64_t MatmulApiTilingBase::GetTiling(optiling::TCubeTiling& tiling) {
  AscendC::tiling::TCubeTiling plain;
  if (GetTiling(plain)) return -1;
  std::memcpy(tiling.At(0), &plain, sizeof plain);
  return 0;
}

}  // namespace matmul_tiling
