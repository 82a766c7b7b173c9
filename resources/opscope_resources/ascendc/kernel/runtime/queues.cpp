// Buffers, and the queues that pass them from pipe to pipe by flags of their own.
#include "core.h"

namespace opscope {
namespace {

constexpr int32_t kFirstQueueFlag = 100;  // clear of the user's events

Finding About(const char* rule, const char* name, const std::string& detail) {
  return {rule, Here(name), core->number, Pipe::kS, "", nullptr, 0, 0, detail};
}

Queue& QueueOf(int32_t number, const char* name) {
  if (number < 0 || number >= std::ssize(core->queues)) {
    EndRun(About("MALFORMED", name, "uses a queue that InitBuffer has not set up"));
  }
  return core->queues[number];
}

void TakeFlag(int32_t number, int32_t site) {
  Buffer& buffer = core->buffers[number];
  if (buffer.has_flag)
    AddFlag(EventKind::kWait, buffer.from, buffer.to, kFirstQueueFlag + number, site);
  buffer.has_flag = false;
}

void Pass(int32_t number, Buffer::State state, Pipe from, Pipe to, int32_t site) {
  Buffer& buffer = core->buffers[number];
  if (!buffer.has_flag) {
    AddFlag(EventKind::kSet, from, to, kFirstQueueFlag + number, site);
    buffer.has_flag = true, buffer.from = from, buffer.to = to;
  }
  buffer.state = state;
  tape.NoteBuffer(number);
}

// False, with a finding, unless the kernel may hand this buffer on.
bool IsHeld(int32_t number, const char* name) {
  if (number == kNoBuffer) {
    record.Report(About("MALFORMED", name, "is given a tensor that no queue gave out"));
    return false;
  }
  const Buffer& buffer = core->buffers[number];
  if (buffer.state == Buffer::kFree && buffer.freed_at >= 0) {
    record.Report({"FREED", Here(name), core->number, Pipe::kS, "is given", &Local(buffer.space),
                   buffer.offset, buffer.offset + buffer.size, "", buffer.freed_at});
  }
  return buffer.state != Buffer::kFree;
}

}  // namespace

uint8_t* LocalAddress(Space space, uint64_t offset) {
  return Local(space).data + static_cast<uint32_t>(offset);
}
uint32_t LocalSize(Space space) { return launch.sizes[static_cast<int>(space)]; }
void*& CurrentPipe() { return core->pipe; }

int32_t NewBuffer(Space space, uint32_t offset, uint32_t size, uint32_t limit) {
  Memory& memory = Local(space);
  const uint64_t end = uint64_t{offset} + size;
  if (end > limit) {
    const std::string whose = limit == memory.size ? memory.name + " has " : "its pool ends at ";
    const Finding overflow =
        About("UB_OVERFLOW", "InitBuffer",
              "takes " + std::to_string(size) + " bytes, which makes " + std::to_string(end) +
                  ", but " + whose + std::to_string(limit));
    if (end > static_cast<uint64_t>(memory.size + memory.after)) EndRun(overflow);
    if (offset <= limit) record.Report(overflow);  // the later buffers only follow from it
    if (end > static_cast<uint64_t>(memory.size)) {
      memory.Undefine(std::max<int64_t>(offset, memory.size), end);
    }
  }
  core->buffers.push_back({offset, size, space});
  if (tape.max_bytes) core->buffers.back().made_at = Here("InitBuffer");
  tape.NoteBuffer(core->buffers.size() - 1);
  return core->buffers.size() - 1;
}

int32_t NewQueue(int32_t first, int32_t count, int32_t depth) {
  core->queues.push_back({first, count, depth});
  for (int32_t at = first; at < first + count; ++at) {
    core->buffers[at].state = Buffer::kFree;
    tape.NoteBuffer(at);
  }
  return core->queues.size() - 1;
}

Slot SlotOf(int32_t number) {
  // Kernels often fetch every tensor, also those that this case has no buffer for.
  if (number < 0 || number >= std::ssize(core->buffers)) return {nullptr, 0, kNoBuffer};
  const Buffer& buffer = core->buffers[number];
  return {LocalAddress(buffer.space, buffer.offset), buffer.size, number};
}

int32_t Allocate(int32_t number) {
  Queue& queue = QueueOf(number, "AllocTensor");
  for (int32_t tried = 0; tried < queue.count; ++tried) {
    const int32_t at = queue.first + queue.next;
    queue.next = (queue.next + 1) % queue.count;
    if (core->buffers[at].state != Buffer::kFree) continue;
    TakeFlag(at, core->buffers[at].taken_at = Here("AllocTensor"));
    core->buffers[at].state = Buffer::kHeld;
    tape.NoteBuffer(at);
    return at;
  }
  const std::string all =
      queue.count == 1 ? "one buffer is" : std::to_string(queue.count) + " buffers are";
  EndRun(About("STUCK", "AllocTensor", "the queue's " + all + " in use, with no FreeTensor"));
}

void Enqueue(int32_t number, int32_t buffer, Pipe from, Pipe to) {
  Queue& queue = QueueOf(number, "EnQue");
  const bool is_held = IsHeld(buffer, "EnQue");
  if (buffer == kNoBuffer) EndRun("hazard", Here("EnQue"));
  if (is_held) Pass(buffer, Buffer::kEnqueued, from, to, Here("EnQue"));
  queue.enqueued.push_back(buffer);
}

int32_t Dequeue(int32_t number) {
  Queue& queue = QueueOf(number, "DeQue");
  if (queue.enqueued.empty()) EndRun(About("STUCK", "DeQue", "the queue is empty, with no EnQue"));
  const int32_t buffer = queue.enqueued.front();
  queue.enqueued.pop_front();
  TakeFlag(buffer, Here("DeQue"));
  if (core->buffers[buffer].state == Buffer::kEnqueued) core->buffers[buffer].state = Buffer::kHeld;
  tape.NoteBuffer(buffer);
  return buffer;
}

void Free(int32_t number, int32_t buffer, Pipe from, Pipe to) {
  QueueOf(number, "FreeTensor");
  if (!IsHeld(buffer, "FreeTensor")) return;
  const int32_t site = Here("FreeTensor");
  Pass(buffer, Buffer::kFree, from, to, site);
  core->buffers[buffer].freed_at = site;
}

void FreeEvents(int32_t number) {
  const Queue& queue = QueueOf(number, "FreeAllEvent");
  for (int32_t at = 0; at < queue.count; ++at) TakeFlag(queue.first + at, Here("FreeAllEvent"));
}

int32_t Enqueued(int32_t number) { return number < 0 ? 0 : core->queues[number].enqueued.size(); }

bool HasIdle(int32_t number) {
  const Queue& queue = QueueOf(number, "HasIdleBuffer");
  for (int32_t at = 0; at < queue.count; ++at) {
    if (core->buffers[queue.first + at].state == Buffer::kFree) return true;
  }
  return false;
}

// As a TPipe does when it ends.
void EndQueues() {
  for (const Queue& queue : core->queues) {
    for (int32_t at = queue.first; at < queue.first + queue.count; ++at) {
      const Buffer& buffer = core->buffers[at];
      if (buffer.state == Buffer::kFree || buffer.taken_at < 0) continue;
      record.Report({"LEAKED", buffer.taken_at, core->number, Pipe::kS, "", nullptr, 0, 0}, true);
    }
  }
  for (int32_t at = 0; at < std::ssize(core->buffers); ++at) TakeFlag(at, Here("TPipe"));
}

}  // namespace opscope
