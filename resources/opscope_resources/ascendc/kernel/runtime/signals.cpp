// Flags between cores. Each counts its sets, and a wait takes one from every core of a team.
#include <algorithm>
#include <optional>

#include "core.h"

namespace opscope {
namespace {

constexpr Scope kScopes[] = {Scope::kPartners, Scope::kTwins, Scope::kAlike, Scope::kAll};

struct Arrivals {
  int sent = 0;
  const Core* late = nullptr;  // the first that has not
  bool is_whole = true;        // false while some blocks have yet to start

  bool HaveAllCome() const { return sent && !late && is_whole; }
};

int64_t CountOf(const std::map<std::pair<int32_t, Scope>, int64_t>& counts, int32_t flag,
                Scope scope) {
  const auto found = counts.find({flag, scope});
  return found == counts.end() ? 0 : found->second;
}

Arrivals ArrivalsAt(const Core& receiver, int32_t flag, Scope scope, bool counts_all = false) {
  const int64_t each = launch.cubes + launch.vectors;
  const bool is_wide = scope >= Scope::kAlike;
  const int64_t first = is_wide ? 0 : receiver.block * each;
  const int64_t stop = is_wide ? launch.cores.size() : first + each;
  const int64_t heard = CountOf(receiver.signals_heard, flag, scope);
  Arrivals arrivals{.is_whole = !is_wide || stop == launch.blocks * each};
  for (int64_t at = stop - 1; at >= first && (counts_all || !arrivals.late); --at) {
    const Core& other = launch.cores[at];
    if (scope != Scope::kAll && (other.is_cube == receiver.is_cube) == (scope == Scope::kPartners))
      continue;
    if (CountOf(other.signals_sent, flag, scope) > heard) {
      ++arrivals.sent;
    } else {
      arrivals.late = &other;
    }
  }
  return arrivals;
}

std::optional<Scope> Arrived(const Core& receiver, int32_t flag) {
  for (Scope scope : kScopes) {
    if (ArrivalsAt(receiver, flag, scope).HaveAllCome()) return scope;
  }
  return {};
}

std::string Called(const Core& other) {
  const std::string kind = !launch.cubes ? "" : other.is_cube ? "cube " : "vector ";
  const bool has_twin = !other.is_cube && launch.vectors > 1;
  return kind + "core " + std::to_string(other.block) +
         (has_twin ? "." + std::to_string(other.sub_block) : "");
}

// By the team of which most have come.
std::string WhyStuck(int32_t flag) {
  Arrivals most;
  for (Scope scope : kScopes) {
    const Arrivals arrivals = ArrivalsAt(*core, flag, scope, true);
    if (arrivals.sent > most.sent) most = arrivals;
  }
  if (!most.sent) return "no core sets flag " + std::to_string(flag) + " for it";
  if (most.late) {
    return Called(*most.late) +
           (flag < 0 ? " never gets there" : " never sets flag " + std::to_string(flag));
  }
  return std::to_string(launch.blocks) + " blocks cannot meet on " +
         std::to_string(launch.physical_blocks) + " cores";
}

}  // namespace

void SignalCores(const char* name, int32_t flag, Pipe after, Scope scope) {
  // With no core of the other kind, the chip model would deliver it to the sender.
  if (scope == Scope::kPartners && !(launch.cubes && launch.vectors)) return;
  AddFlag(EventKind::kSignal, after, static_cast<Pipe>(scope), flag, Here(name));
  ++core->signals_sent[{flag, scope}];
}

void AwaitCores(const char* name, int32_t flag) {
  const int32_t site = Here(name);
  const Core* receiver = core;
  WaitUntil(name, nullptr, [=] { return Arrived(*receiver, flag).has_value(); });
  if (core->is_stuck)
    EndRun({"STUCK", site, core->number, Pipe::kS, "", nullptr, 0, 0, WhyStuck(flag)});
  ++core->signals_heard[{flag, *Arrived(*core, flag)}];
  AddFlag(EventKind::kAwait, Pipe::kS, Pipe::kS, flag, site);
}

}  // namespace opscope
