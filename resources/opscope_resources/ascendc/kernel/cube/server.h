// A vector core's Matmul object is a client: its cube core does the work, on request.
#pragma once

#include "matrices.h"

namespace opscope::cube {

// While one lasts, what runs is recorded as the cube core's. On a cube core it does nothing.
class Request {
 public:
  explicit Request(const char* name);
  ~Request();

  // Tells the client that all so far is stored, and gives the flag for it to wait for.
  int32_t Answer() const;
  // Runs `work` as the client again, for what lies in its own memories.
  template <typename Work>
  auto AsClient(Work work) const {
    Core* const server = std::exchange(core, client_);
    auto result = work();
    core = server;
    return result;
  }

 private:
  const char* name_;
  Core* client_;
  uintptr_t own_stack_end_ = 0;
};

void AwaitAnswer(const char* name, int32_t flag);

}  // namespace opscope::cube
