// The work is done at once, on the client's stack. Its events are the cube core's, between a signal
// from the client and one back, so the chip model finds whatever does not wait for the answer.
#include "server.h"

namespace opscope::cube {
namespace {

constexpr int32_t kFirstServerFlag = 1000;  // clear of the user's

int32_t next_flag = kFirstServerFlag;

Core& Server() { return launch.cores[core->number - core->sub_block - 1]; }

Pipe PairOf(const Core& client) {
  return Pipe(static_cast<int>(Scope::kFirstPair) + client.sub_block);
}

}  // namespace

void ServeMatmuls() {
  Core* const server = core;
  const int64_t round = ++server->servings;
  WaitUntil("REGIST_MATMUL_OBJ", "its vector cores do not end", [=] {
    const auto clients = launch.cores.begin() + server->number + 1;
    return std::all_of(clients, clients + launch.vectors, [=](const Core& client) {
      return client.has_ended || (client.servings >= round && !client.is_client) ||
             client.servings > round;
    });
  });
}

void JoinServer() {
  const Core* server = &Server();
  const int64_t round = ++core->servings;
  core->is_client = true;
  WaitUntil("REGIST_MATMUL_OBJ", "its cube core never gets there",
            [=] { return server->servings >= round; });
}

void LeaveServer() { core->is_client = false; }

Request::Request(const char* name) : name_(name), client_(core) {
  const int32_t site = Here(name);
  if (!client_->is_cube) {
    // The request goes out through MTE3, behind the stores that were issued before it.
    AddFlag(EventKind::kSignal, Pipe::kMte3, PairOf(*client_), kFirstServerFlag, site);
    core = &Server();
    own_stack_end_ = std::exchange(core->stack_end, client_->stack_end);
    core->is_lent = true;
    AddFlag(EventKind::kAwait, Pipe::kS, Pipe::kS, kFirstServerFlag, site);
  }
  // One caller's results leave in order. Which of two clients is served first is chance.
  if (std::exchange(core->last_caller, client_) == client_) {
    AddFlag(EventKind::kOrder, Pipe::kFix, Pipe::kFix, 0, site);
  }
}

Request::~Request() {
  if (client_->is_cube) return;
  core->stack_end = own_stack_end_, core->is_lent = false;
  core = client_;
}

int32_t Request::Answer() const {
  if (client_->is_cube) return 0;
  AddFlag(EventKind::kSignal, Pipe::kFix, PairOf(*client_), ++next_flag, Here(name_));
  return next_flag;
}

void AwaitAnswer(const char* name, int32_t flag) {
  if (flag) AddFlag(EventKind::kAwait, Pipe::kS, Pipe::kS, flag, Here(name));
}

}  // namespace opscope::cube
