// Runs one launch for each request, which ascendc/cpu/_launch.py writes.
//
// A tensor is read from the file NUMBER.in, if it has one, and written to NUMBER.out if it is an
// output or was written to.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "instruction.h"
#include "serving.h"

namespace opscope {
namespace {

enum Role { kInput, kOutput, kWorkspace };
enum Passing { kAbsent, kTensor, kList, kNumber };

std::vector<Memory*> tensors;

// In the trace, UB is memory 0, and each tensor is followed by its cache lines. The cube
// unit's memories come last.
Memory& AddTensor(const std::string& name, int64_t size) {
  tensors.push_back(&memories.Add(name, 1 + 2 * tensors.size(), true, size));
  return *tensors.back();
}

void ReadTensor(Request& request) {
  std::ifstream file(std::to_string(tensors.size()) + ".in", std::ios::binary);
  const std::string name = request.Text();
  Memory& memory = AddTensor(name, request.Number());
  const int64_t role = request.Number();
  memory.is_output = role == kOutput;
  if (role == kWorkspace) launch.workspace = memory.data;
  memory.is_all_defined = file && file.read(reinterpret_cast<char*>(memory.data), memory.size);
  if (!memory.is_all_defined) memory.Undefine(0, memory.size);
}

Argument ReadArgument(Request& request) {
  switch (request.Number()) {
    case kAbsent:
      return {};
    case kTensor:
      return {tensors.at(request.Number())->data, 0, 0};
    case kNumber:
      return {nullptr, request.Number(), request.Real()};
  }
  // A list's descriptor is a tensor that ends with room for the addresses.
  const Memory& list = *tensors.at(request.Number());
  const std::vector<int64_t> members = request.Numbers();
  auto* address = reinterpret_cast<uint8_t**>(list.data + list.size) - members.size();
  for (int64_t member : members) *address++ = tensors.at(member)->data;
  return {list.data, 0, 0};
}

// Junk in an output is blamed on its origin. Gives the stretches that nothing wrote.
std::vector<int64_t> Inspect(const Memory& memory) {
  constexpr size_t kMaxEdges = 2000;
  std::vector<int64_t> edges;
  bool is_blamed[256] = {true};
  for (int64_t at = 0; at < memory.size && !memory.is_all_defined; ++at) {
    uint64_t word;
    while (at + 8 < memory.size && (std::memcpy(&word, memory.undefined + at, 8), !word)) at += 8;
    if (!memory.undefined[at]) continue;
    if (const uint8_t origin = memory.origins[at]) {
      if (!std::exchange(is_blamed[origin], true)) Blame(origin);
    } else if (!edges.empty() && edges.back() == at) {
      ++edges.back();
    } else if (edges.size() < kMaxEdges) {
      edges.insert(edges.end(), {at, at + 1});
    }
  }
  return edges;
}

Json SaveTensors() {
  std::vector<Json> saved;
  for (size_t number = 0; number < tensors.size(); ++number) {
    const Memory& memory = *tensors[number];
    if (memory.data == launch.workspace || !(memory.is_output || memory.was_written)) continue;
    std::ofstream(std::to_string(number) + ".out", std::ios::binary)
        .write(reinterpret_cast<const char*>(memory.data), memory.size);
    saved.push_back(Json::Object(
        {{"number", number},
         {"was_written", memory.was_written},
         {"assumed_cleared", memory.assumed_cleared},
         {"unwritten", launch.stop.empty() ? Inspect(memory) : std::vector<int64_t>{}}}));
  }
  return saved;
}

}  // namespace
}  // namespace opscope

int main() {
  using namespace opscope;
  StackNow();  // so that the unwinder is loaded only once
  Serve();
  Request request("request");
  const double seconds = request.Real();
  const int64_t bytes = request.Number();
  record.max_events = request.Number();
  tape.max_bytes = request.Number();
  record.kept_cores = request.Numbers();
  launch.blocks = request.Number();
  launch.physical_blocks = request.Number();
  launch.cubes = request.Number();
  launch.vectors = request.Number();
  launch.sizes = request.Numbers();
  launch.blas = request.Text();
  launch.auto_sync = request.Number();
  launch.checks_types = request.Number();
  const int64_t count = request.Number();
  launch.first_local = 1 + 2 * count;
  const int64_t at_once = std::min(launch.blocks, launch.physical_blocks);
  memories.Reserve(count + at_once * (launch.cubes + launch.vectors) * kSpaces);
  for (int64_t at = 0; at < count; ++at) ReadTensor(request);
  launch.arguments.resize(request.Number());
  for (Argument& argument : launch.arguments) argument = ReadArgument(request);
  RunCores(seconds, bytes);
  SaveBlocks();
  const Json saved = SaveTensors();
  Json::Object({{"tensors", saved},
                {"stop", launch.stop},
                {"words", launch.words},
                {"stop_site", launch.stop_site},
                {"stop_core", launch.stop_core},
                {"polled_at", launch.polled_at},
                {"cores", launch.cores.size()},
                {"tape", tape.Save()},
                {"record", record.Save("events")}})
      .Save("reply");
  _exit(0);
}
