// Runs one step of an operator's host code for each request. The steps are "describe", "infer"
// and "tile", and ascendc/cpu/_host.py writes their requests.
#include "describe.h"
#include "crashes.h"
#include "serving.h"

namespace opscope {

Node node;

namespace {

constexpr size_t kMaxErrors = 20;
constexpr uint32_t kOwnScratchBytes = 256;

const char* reply_path;

struct Remarks {
  std::vector<Json> errors;
  std::vector<std::string> own_figures;
};

Remarks& remarks = *new Remarks;

[[noreturn]] void Reply(const Json& result, const Json& stop = {}) {
  StopWatching();
  SaveBlocks();
  Json::Object({{"result", result},
                {"stop", stop},
                {"errors", remarks.errors},
                {"own_figures", remarks.own_figures}})
      .Save(reply_path);
  std::fflush(nullptr);
  _exit(0);
}

[[noreturn]] void Stop(const char* kind, const std::string& words) {
  Reply({}, Json::Object({{"kind", kind}, {"words", words}, {"frames", StackNow()}}));
}

void OnSignal(int signal) {
  signal == SIGPROF ? Stop("endless", "") : Stop("crash", CrashWords(signal));
}

void ReadChip(Request& request) {
  fe::PlatFormInfos& chip = node.chip;
  chip.short_name = request.Text();
  chip.full_name = request.Text();
  chip.npu_arch = request.Number();
  chip.cube_cores = request.Number();
  chip.vector_cores = request.Number();
  chip.system_workspace = request.Number();
  chip.reserved = request.Number();
  chip.sizes = request.Numbers();
}

void ReadSide(Request& request, Side& side) {
  side.ports.resize(request.Number());
  for (gert::AnchorInstanceInfo& port : side.ports) {
    port.start = side.tensors.size();
    port.count = request.Number();
    for (size_t instance = 0; instance < port.count; ++instance) {
      gert::Tensor& tensor = side.tensors.emplace_back();
      tensor.dtype = static_cast<ge::DataType>(request.Number());
      tensor.format = gert::StorageFormat(static_cast<ge::Format>(request.Number()));
      for (int64_t dim : request.Numbers()) tensor.shape.MutableOriginShape().AppendDim(dim);
      tensor.shape.MutableStorageShape() = tensor.GetOriginShape();
      tensor.data = request.Text();
    }
  }
}

gert::ContinuousVector ReadList(Request& request) {
  gert::ContinuousVector list;
  list.size = request.Number();
  list.bytes = request.Text();
  return list;
}

// By its depth: the bytes of a scalar or a string, a list, or a list of lists.
std::shared_ptr<void> ReadAttribute(Request& request) {
  switch (request.Number()) {
    case 0: {
      auto bytes = std::make_shared<std::string>(request.Text() + std::string(8, '\0'));
      return {bytes, bytes->data()};
    }
    case 1:
      return std::make_shared<gert::ContinuousVector>(ReadList(request));
    default: {
      auto lists = std::make_shared<gert::ContinuousVectorVector>();
      lists->lists.resize(request.Number());
      for (gert::ContinuousVector& list : lists->lists) list = ReadList(request);
      return lists;
    }
  }
}

template <typename Context>
bool Succeeds(HostFunction<Context> function) {
  Context context;
  return !function || function(&context) == ge::GRAPH_SUCCESS;
}

Json Infer(const Functions& functions) {
  Succeeds(functions.infer_dtype);  // advice only: the OpDef's columns decide
  if (!Succeeds(functions.infer_shape)) return {};
  std::vector<Json> outputs;
  for (const gert::Tensor& output : node.outputs.tensors) {
    const gert::Shape& shape = output.GetOriginShape();
    const size_t rank = std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum);
    std::vector<int64_t> dims(&shape[0], &shape[0] + rank);
    if (!rank && !node.shaped.count(outputs.size())) dims = {-1};  // and so no scalar
    outputs.push_back(Json::Object({{"dtype", output.dtype}, {"shape", dims}}));
  }
  return outputs;
}

Json Tile(const Functions& functions) {
  if (functions.new_compile_info) node.compile_info = functions.new_compile_info();
  if (!Succeeds(functions.parse) || !Succeeds(functions.tiling)) return {};
  std::string hex;
  for (size_t at = 0; at < std::min(node.tiling.size, node.tiling.bytes.size()); ++at) {
    hex += "0123456789abcdef"[node.tiling.bytes[at] >> 4];
    hex += "0123456789abcdef"[node.tiling.bytes[at] & 15];
  }
  const size_t count = std::min(node.workspace_count, std::size(node.workspaces));
  return Json::Object(
      {{"key", node.key},
       {"blocks", node.blocks},
       {"workspaces", std::vector<size_t>(node.workspaces, node.workspaces + count)},
       {"needs_atomic", node.needs_atomic},
       {"struct", node.tiling_struct},
       {"data", hex}});
}

Json Step(Request& request) {
  const std::string step = request.Text();
  if (step == "describe") return Describe(request.Text());
  node.type = request.Text();
  OpDefs().at(node.type)();
  node.deterministic = request.Number();
  ReadChip(request);
  ReadSide(request, node.inputs);
  ReadSide(request, node.outputs);
  node.attributes.values.resize(request.Number());
  for (auto& value : node.attributes.values) value = ReadAttribute(request);
  return (step == "infer" ? Infer : Tile)(FunctionsOf(node.type));
}

}  // namespace

void LogError(const char* file, int line, const char* format, ...) {
  if (!reply_path || remarks.errors.size() >= kMaxErrors) return;
  char text[2000];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  remarks.errors.push_back(
      Json::Object({{"file", file}, {"line", line}, {"text", text}, {"frames", StackNow()}}));
}

uint32_t OwnScratchSize(const char* function) {
  if (!std::ranges::count(remarks.own_figures, function)) remarks.own_figures.push_back(function);
  return kOwnScratchBytes;
}

}  // namespace opscope

// The linker sends here every function that no file defines.
extern "C" void opscope_undefined() { opscope::Stop("undefined", ""); }

int main() {
  opscope::StackNow();  // so that the unwinder is loaded only once
  opscope::Serve();
  opscope::reply_path = "reply";
  opscope::Request request("request");
  const double seconds = request.Real();
  opscope::WatchFor(opscope::OnSignal, seconds, request.Number());
  std::set_terminate([] {
    std::string words = "throws an exception";
    try {
      std::rethrow_exception(std::current_exception());
    } catch (const std::exception& error) {
      words = words + " (" + error.what() + ")";
    } catch (...) {
    }
    opscope::Stop("crash", words);
  });
  opscope::Reply(opscope::Step(request));
}
