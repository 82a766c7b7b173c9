// TPipe hands out a core's memories, and queues order the pipes that pass a buffer on.
#pragma once

namespace AscendC {

struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition kSource, TPosition kTarget, int32_t kDepth, auto kConfig = 0>
class TQueBind {
 public:
  static constexpr opscope::Space kSpace =
      opscope::SpaceAt(kTarget == TPosition::GM || kTarget == TPosition::CO2 ? kSource : kTarget);

  template <typename T>
  LocalTensor<T> AllocTensor() {
    return LocalTensor<T>(opscope::SlotOf(opscope::Allocate(queue_)));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor) {
    tensor = AllocTensor<T>();
  }
  template <TPosition kFrom, TPosition kTo, typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    opscope::Enqueue(queue_, tensor.At().buffer, Producer(kFrom, kTo), Consumer(kFrom, kTo));
    return true;
  }
  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    return EnQue<kSource, kTarget>(tensor);
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return LocalTensor<T>(opscope::SlotOf(opscope::Dequeue(queue_)));
  }
  void DeQue() { opscope::Dequeue(queue_); }
  template <TPosition, TPosition, typename T>
  LocalTensor<T> DeQue() {
    return DeQue<T>();
  }
  template <typename T>
  void DeQue(LocalTensor<T>& tensor) {
    tensor = DeQue<T>();
  }
  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    opscope::Free(queue_, tensor.At().buffer, Consumer(kSource, kTarget),
                  Producer(kSource, kTarget));
  }
  void FreeAllEvent() { opscope::FreeEvents(queue_); }
  int32_t GetTensorCountInQue() { return opscope::Enqueued(queue_); }
  bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
  bool VacantInQue() { return GetTensorCountInQue() < kDepth; }
  bool HasIdleBuffer() { return opscope::HasIdle(queue_); }

  void Attach(int32_t first, int32_t count) { queue_ = opscope::NewQueue(first, count, kDepth); }

 private:
  // From UB to UB, the data goes straight from the copy in to the copy out.
  static constexpr opscope::Pipe Producer(TPosition from, TPosition to) {
    using enum opscope::Pipe;
    constexpr opscope::Pipe kOf[] = {kS, kMte2, kMte2, kMte1, kMte1, kM, kMte1, kFix};
    if (kSpace == opscope::Space::kUb && to == TPosition::GM) return kV;
    if (kSpace == opscope::Space::kL1 && from == TPosition::CO1) return kFix;
    if (kSpace == opscope::Space::kL1 && GetPhyType(from) == Hardware::UB) return kMte3;
    return kOf[static_cast<int>(kSpace)];
  }
  static constexpr opscope::Pipe Consumer(TPosition from, TPosition) {
    using enum opscope::Pipe;
    constexpr opscope::Pipe kOf[] = {kS, kMte3, kMte1, kM, kM, kFix, kM, kFix};
    return kSpace == opscope::Space::kUb && from == TPosition::GM ? kV
                                                                  : kOf[static_cast<int>(kSpace)];
  }

  int32_t queue_ = -1;
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue
    : public TQueBind<kPosition == TPosition::VECIN ? TPosition::GM : kPosition,
                      kPosition == TPosition::VECOUT ? TPosition::GM : kPosition, kDepth, kConfig> {
};

template <TPosition kSource, int32_t kDepth = 1, auto kConfig = 0>
using TSCM = TQueBind<kSource, TPosition::TSCM, kDepth, kConfig>;

template <TPosition kPosition = TPosition::LCM>
class TBuf {
 public:
  template <typename T>
  LocalTensor<T> Get() {
    return LocalTensor<T>(opscope::SlotOf(buffer_));
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t count) {
    return GetWithOffset<T>(count, 0);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset) {
    LocalTensor<T> part = Get<uint8_t>()[offset].template ReinterpretCast<T>();
    part.SetSize(count);
    return part;
  }
  TBuffAddr GetBufferAddr(const TBuffAddr& handle) const { return handle; }
  // A TBuf has a queue's functions too, which order nothing.
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T>&) {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>&) {}

  void Attach(int32_t buffer, uint8_t = 1) { buffer_ = buffer; }

 private:
  int32_t buffer_ = opscope::kNoBuffer;
};

}  // namespace AscendC

namespace opscope {

// A stretch of each memory, which is handed out from its start in whole blocks.
class Pool {
 public:
  template <typename Queue>
  bool InitBuffer(Queue& queue, uint8_t count, uint32_t size) {
    int32_t last = kNoBuffer;
    for (int made = 0; made < count; ++made) last = Take(Queue::kSpace, size);
    queue.Attach(last - count + 1, count);
    return true;
  }
  template <AscendC::TPosition kPosition>
  bool InitBuffer(AscendC::TBuf<kPosition>& buffer, uint32_t size) {
    constexpr Space kSpace = SpaceAt(kPosition);
    buffer.Attach(Take(kSpace, size));
    return true;
  }
  template <typename Inner>
  bool InitBufPool(Inner& pool, uint32_t size) {
    pool.Cover(Inner::kSpace, Used(Inner::kSpace), size);
    return Take(Inner::kSpace, size), true;
  }
  template <typename Inner>
  bool InitBufPool(Inner& pool, uint32_t size, const Pool& shared) {
    return pool.Cover(Inner::kSpace, shared.parts_[int(Inner::kSpace)].start, size), true;
  }
  void Reset() {
    Order("Reset", Pipe::kAll, Pipe::kAll);
    for (Part& part : parts_) part.next = part.start;
  }
  uint32_t Used(Space space) const { return parts_[int(space)].next; }

 protected:
  void Cover(Space space, uint32_t start, uint32_t size) {
    parts_[int(space)] = {start, start, start + Whole(size)};
  }

 private:
  struct Part {
    uint32_t start, next, end;
  };

  static uint32_t Whole(uint32_t size) { return AscendC::AlignUp(size, AscendC::ONE_BLK_SIZE); }
  int32_t Take(Space space, uint32_t size) {
    Part& part = parts_[int(space)];
    part.next += Whole(size);
    return NewBuffer(space, part.next - Whole(size), Whole(size), part.end);
  }

  Part parts_[kSpaces] = {};
};

}  // namespace opscope

namespace AscendC {

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool : public opscope::Pool {
 public:
  static constexpr opscope::Space kSpace = opscope::SpaceAt(kPosition);
};

class TPipe : public opscope::Pool {
 public:
  TPipe() { Init(); }
  void Init() {
    for (int at = 1; at < opscope::kSpaces; ++at) {
      Cover(opscope::Space(at), 0, opscope::LocalSize(opscope::Space(at)));
    }
    opscope::CurrentPipe() = this;
  }
  void Destroy() { Reset(); }

  // Only AllocEventID reserves its number, so two fetches give the same.
  TEventID FetchEventID(HardEvent event) { return __builtin_ctz(~Reserved(event)); }
  template <HardEvent kEvent>
  TEventID FetchEventID() {
    return FetchEventID(kEvent);
  }
  template <HardEvent kEvent>
  TEventID AllocEventID() {
    const TEventID id = FetchEventID(kEvent);
    if (id > EVENT_ID7) opscope::Fail("AllocEventID", "finds all 8 events taken");
    Reserved(kEvent) |= 1 << id;
    return id;
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    Reserved(kEvent) &= ~(1 << id);
  }

 private:
  static uint8_t& Reserved(HardEvent event) {
    return opscope::ReservedEvents(opscope::Pipe(SourcePipe(event)),
                                   opscope::Pipe(TargetPipe(event)));
  }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(opscope::CurrentPipe());
}

namespace AscendC {

using ::GetTPipePtr;

// What no buffer has taken.
template <typename T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& rest) {
  constexpr opscope::Space kSpace = opscope::SpaceAt(kPosition);
  const uint32_t size = opscope::LocalSize(kSpace);
  const uint32_t used = Std::min(GetTPipePtr()->Used(kSpace), size);
  rest = LocalTensor<T>(kPosition, used, (size - used) / sizeof(T));
  return true;
}

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
 public:
  uint32_t GetCurAddr() const { return next_; }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    const uint32_t start =
        std::exchange(next_, next_ + AlignUp(opscope::BytesOf<T>(count), ONE_BLK_SIZE));
    constexpr auto kSpace = static_cast<opscope::Space>(kMemory);
    return LocalTensor<T>(opscope::SlotOf(
        opscope::NewBuffer(kSpace, start, next_ - start, opscope::LocalSize(kSpace))));
  }
  template <typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Alloc<T>(kCount);
  }
  template <TPosition, typename T>
  LocalTensor<T> Alloc(uint32_t count) {
    return Alloc<T>(count);
  }
  template <TPosition, typename T, uint32_t kCount>
  LocalTensor<T> Alloc() {
    return Alloc<T>(kCount);
  }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC
