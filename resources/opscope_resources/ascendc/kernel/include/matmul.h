// The Matmul object. It notes what it is told, and the runtime does what the documentation
// promises.
#pragma once

namespace opscope::cube {

template <AscendC::MatmulCopyIn kCopy>
void Fetched(Slot block, const void* matrix, int row, int column, int rows, int columns,
             uint64_t tiling, uint64_t data) {
  kCopy(AscendC::LocalTensor<int8_t>(block), matrix, row, column, rows, columns, tiling, data);
}

template <typename Side, AscendC::MatmulCopyIn kCopy = nullptr>
constexpr MatmulSide SideOf() {
  const Format format = Side::format == CubeFormat::NZ         ? Format::kNz
                        : Side::format == CubeFormat::ND_ALIGN ? Format::kNdAligned
                        : Side::format == CubeFormat::VECTOR   ? Format::kVector
                                                               : Format::kNd;
  return {kTypeOf<typename Side::T>, format, Batching(static_cast<int>(Side::layout) % 4),
          Side::isTrans, kCopy ? &Fetched<kCopy> : nullptr};
}

// What does not depend on the types, so that it is compiled once.
template <typename = void>
class MatmulSettings {
 public:
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
    told_.whole_m = m, told_.whole_n = n;
    told_.whole_ka = ka, told_.whole_kb = kb, told_.whole_kc = kc;
  }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    Shape& own = told_.single;
    own = {m == -1 ? own.m : m, n == -1 ? own.n : n, k == -1 ? own.k : k};
    told_.iterated = 0;
  }
  void DisableBias() { told_.bias = {}; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t factor) {
    told_.finish.scaling = Scaling::kScalar, told_.finish.factor = factor;
  }
  template <typename Factors>
  void SetQuantVector(const Factors& factors) {
    told_.finish.scaling = Scaling::kVector, told_.finish.factors = factors.At();
  }
  void SetHF32(bool is_on = false, int32_t mode = 0) {
    told_.is_hf32 = is_on, told_.hf32_ties_inward = mode;
  }
  template <typename T>
  void SetWorkspace(const AscendC::GlobalTensor<T>& workspace) {
    told_.workspace = workspace.At();
  }
  template <typename T>
  void SetWorkspace(const T* workspace, int) {
    told_.workspace = Pointed(const_cast<T*>(workspace));
  }
  void SetBatchNum(int32_t a, int32_t b) { batch_a_ = a, batch_b_ = b; }
  void SetUserDefInfo(uint64_t tiling) { told_.user_tiling = tiling; }
  void SetSelfDefineData(uint64_t data) { told_.user_data = data; }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }
  void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>&) {}
  void SetNBatchOutNum(int32_t) {}
  void WaitIterateAll() { MatmulWait(told_, "WaitIterateAll"); }
  void WaitIterateBatch() { MatmulWait(told_, "WaitIterateBatch"); }
  void End() { told_.iterated = 0; }

  bool Register(bool has_server) {
    told_.is_dual &= has_server;
    return told_.is_client = has_server && !told_.is_dual;
  }

 protected:
  void Take(const TCubeTiling* given, const MatmulApiStaticTiling& fixed) {
    const TCubeTiling t = given ? *given : TCubeTiling{};
    const auto either = [](int32_t own, int32_t other) { return own > 0 ? own : other; };
    const Shape single{either(fixed.singleCoreM, t.singleCoreM),
                       either(fixed.singleCoreN, t.singleCoreN),
                       either(fixed.singleCoreK, t.singleCoreK)};
    told_.single = told_.tiled = single;
    told_.base = {either(fixed.baseM, t.baseM), either(fixed.baseN, t.baseN),
                  either(fixed.baseK, t.baseK)};
    SetOrgShape(either(t.M, single.m), either(t.N, single.n), either(t.Ka, single.k),
                either(t.Kb, single.k));
    told_.allows_bias = fixed.isBias > 0 || t.isBias;
    told_.goes_across = either(fixed.iterateOrder, t.iterateOrder) == 1;
    told_.l0c_copies = either(fixed.dbL0C, either(t.dbL0C, 1));
    told_.a.layout = {t.ALayoutInfoB, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD};
    told_.b.layout = {t.BLayoutInfoB, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
    told_.c.layout = {t.CLayoutInfoB, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2};
    SetBatchNum(t.ALayoutInfoB, t.BLayoutInfoB);
    told_.iterated = 0;
  }
  void Set(MatmulSide& side, Tensor tensor, bool is_transposed) {
    side.tensor = tensor, side.is_transposed = is_transposed, told_.iterated = 0;
  }

  Matmul told_{};
  int32_t batch_a_ = 1, batch_b_ = 1;
  uint8_t sub_block_ = 0;
};

constexpr MatmulApiStaticTiling FixedBy(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling FixedBy(const MatmulConfig& config) { return {.cfg = config}; }

}  // namespace opscope::cube

namespace AscendC {

template <typename A, typename B, typename C, typename Bias = C, const auto& kConfig = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
class MatmulImpl : public opscope::cube::MatmulSettings<> {
  using Result = typename C::T;
  using Fold = opscope::Fold;
  static constexpr MatmulApiStaticTiling kFixed = opscope::cube::FixedBy(kConfig);

 public:
  MatmulImpl() {
    using opscope::cube::SideOf;
    told_.a = SideOf<A, Callbacks::CopyA1Ptr>(), told_.b = SideOf<B, Callbacks::CopyB1Ptr>();
    told_.c = SideOf<C>();
    using Chosen = Policy<kConfig, MatmulImpl, A, B, C, Bias>;
    if (!std::is_same_v<Chosen, typename Chosen::Stock>) {
      opscope::Unsupported("Matmul", "with a policy of the operator's own");
    }
    told_.tiles = Chosen::kTiles;
    told_.is_shared = A::ibShare && B::ibShare;
    told_.is_dual = kFixed.cfg.enableMixDualMaster;
    told_.is_partial = kFixed.cfg.isPartialOutput;
    told_.has_batch_bias = kFixed.cfg.isBiasBatch;
    told_.splits_channels = kFixed.cfg.isEnableChannelSplit;
    told_.finish.relu = kFixed.cfg.enableRelu;
    told_.lacks = Callbacks::DataCopyOutPtr      ? "with a callback that copies the result out"
                  : kFixed.cfg.intraBlockPartSum ? "with intraBlockPartSum"
                                                 : nullptr;
  }

  void Init(const TCubeTiling* tiling, TPipe* = nullptr) { Take(tiling, kFixed); }

  template <template <typename> class Matrix>
  void SetTensorA(const Matrix<typename A::T>& a, bool is_transposed = false) {
    Set(told_.a, a.At(), is_transposed);
  }
  template <template <typename> class Matrix>
  void SetTensorB(const Matrix<typename B::T>& b, bool is_transposed = false) {
    Set(told_.b, b.At(), is_transposed);
  }
  template <template <typename> class Row>
  void SetBias(const Row<typename Bias::T>& bias) {
    told_.bias = bias.At();
  }

  template <bool kWaits = true>
  bool Iterate(bool adds = false) {
    return MatmulIterate(told_, kWaits, adds, {});
  }
  template <bool kWaits = true, typename T>
  bool Iterate(bool adds, const LocalTensor<T>& l0c) {
    return MatmulIterate(told_, true, adds, l0c.At());
  }

  template <bool = true, bool = false, template <typename> class Matrix>
  void GetTensorC(const Matrix<Result>& c, uint8_t atomic = 0, bool is_sequential = false) {
    MatmulDeliver(told_, {c.At(), Fold(atomic), is_sequential, true}, {});
  }
  template <bool = true>
  void GetTensorC(const GlobalTensor<Result>& c, const LocalTensor<Result>& also,
                  uint8_t atomic = 0, bool is_sequential = false) {
    MatmulDeliver(told_, {c.At(), Fold(atomic), is_sequential, true}, also.At());
  }
  template <bool = true, bool = false>
  void GetTensorC(const LocalTensor<Result>&, uint8_t, bool, uint32_t, uint32_t, uint32_t = 0,
                  uint32_t = 0) {
    opscope::Unsupported("GetTensorC", "with a height and a width to pad to");
  }
  template <bool = true>
  GlobalTensor<Result> GetTensorC(uint8_t = 0, bool = false) {
    return At(MatmulDeliverToWorkspace(told_));
  }

  template <bool kWaits = true, template <typename> class Matrix>
  void IterateAll(const Matrix<Result>& c, uint8_t atomic = 0, bool is_sequential = false,
                  bool will_wait = false, bool is_fake = false) {
    MatmulIterateAll(told_, {c.At(), Fold(atomic), is_sequential, kWaits, will_wait}, is_fake);
  }

  // A cube core's own object has the counts from SetBatchNum, and other parameters in their place.
  template <bool kWaits = true, bool kWillWait = false, template <typename> class Matrix>
  void IterateBatch(const Matrix<Result>& c, uint32_t first, uint32_t second, bool is_sequential,
                    uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t = 0, bool = false,
                    uint8_t atomic = 0) {
    const bool own = !told_.is_client;
    MatmulIterateBatch(told_,
                       {c.At(), Fold(own ? second : atomic), is_sequential, kWaits, kWillWait},
                       {own ? batch_a_ : first, own ? batch_b_ : second, a_stride, b_stride, 1});
  }
  template <bool kWaits = true, bool kWillWait = false>
  void IterateNBatch(uint32_t loops, uint32_t a, uint32_t b, bool is_sequential,
                     uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t = 0) {
    told_.workspace.type = told_.c.type;
    MatmulIterateBatch(told_, {told_.workspace, Fold::kNone, is_sequential, kWaits, true},
                       {a, b, a_stride, b_stride, loops});
  }
  template <bool = true>
  GlobalTensor<Result> GetBatchTensorC(uint32_t a, uint32_t b, bool = false) {
    return At(MatmulNextBatch(told_, {}, Std::max(a, b)));
  }
  template <bool = true>
  void GetBatchTensorC(const LocalTensor<Result>& c, uint32_t a, uint32_t b, bool = false) {
    MatmulNextBatch(told_, c.At(), Std::max(a, b));
  }

 private:
  static GlobalTensor<Result> At(uint8_t* address) {
    GlobalTensor<Result> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<Result*>(address));
    return tensor;
  }
};

// Only REGIST_MATMUL_OBJ makes one a vector core's client of its cube core.
template <typename A, typename B, typename C, typename Bias = C, const auto& kConfig = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
using Matmul = MatmulImpl<A, B, C, Bias, kConfig, Callbacks, Policy>;

}  // namespace AscendC

namespace opscope::cube {

// It lasts as long as the scope of REGIST_MATMUL_OBJ, whose objects may each have a tiling.
template <bool kIsCubeOnly>
class Registration {
 public:
  template <typename... Arguments>
  explicit Registration(Arguments&&... arguments) {
    Register(arguments...);
    if constexpr (!kIsCubeOnly) {
      if (has_client_) IsCubeCore() ? ServeMatmuls() : JoinServer();
    }
  }
  ~Registration() {
    if (has_client_ && !IsCubeCore()) LeaveServer();
  }
  bool HasServed() const { return has_client_ && IsCubeCore(); }

 private:
  void Register() {}
  template <typename Object, typename... Rest>
  void Register(Object& object, Rest&... rest) {
    has_client_ |= object.Register(!kIsCubeOnly && VectorCoresOfBlock());
    Tile(object, rest...);
  }
  template <typename Object>
  void Tile(Object& object) {
    object.Init(nullptr);
  }
  template <typename Object, typename Next, typename... Rest>
  void Tile(Object& object, Next& next, Rest&... rest) {
    if constexpr (std::is_class_v<Next>) {
      Tile(object), Register(next, rest...);
    } else {
      object.Init(next), Register(rest...);
    }
  }

  bool has_client_ = false;
};

}  // namespace opscope::cube

// A kernel defines ASCENDC_CUBE_ONLY after this header is read, so its spelling is what tells.
#define OPSCOPE_SPELLED_(...) #__VA_ARGS__
#define OPSCOPE_SPELLED(...) OPSCOPE_SPELLED_(__VA_ARGS__)
#define OPSCOPE_REGISTER_(name, ...)                                                             \
  ::opscope::cube::Registration<OPSCOPE_SPELLED(ASCENDC_CUBE_ONLY)[0] != 'A'> name{__VA_ARGS__}; \
  if (name.HasServed()) return
#define OPSCOPE_REGISTER(number, ...) OPSCOPE_REGISTER_(opscope_matmuls_##number, __VA_ARGS__)
#define OPSCOPE_REGISTER_AS(number, ...) OPSCOPE_REGISTER(number, __VA_ARGS__)
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) OPSCOPE_REGISTER_AS(__COUNTER__, __VA_ARGS__);
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ

namespace matmul = AscendC;
