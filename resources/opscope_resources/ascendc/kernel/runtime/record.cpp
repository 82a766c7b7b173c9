#include "record.h"

#include <algorithm>
#include <cstring>

#include "tape.h"

namespace opscope {
namespace {

constexpr size_t kMaxFindings = 40, kMaxSuspects = 255;
constexpr int kSiteFrames = 14;

Json AsJson(const Finding& finding) {
  return Json::Object({{"rule", finding.rule},
                       {"site", finding.site},
                       {"core", finding.core},
                       {"pipe", finding.pipe},
                       {"verb", finding.verb},
                       {"memory", finding.memory ? finding.memory->name : ""},
                       {"start", finding.start},
                       {"stop", finding.stop},
                       {"detail", finding.detail},
                       {"event", finding.event},
                       {"other_site", finding.other_site}});
}

auto Like(std::vector<Finding>& known, const Finding& finding) {
  return std::ranges::find_if(known, [&](const Finding& other) {
    return other.site == finding.site && !std::strcmp(other.rule, finding.rule);
  });
}

}  // namespace

Record record;

int64_t EventCount() { return record.events_.size(); }

bool Record::Keeps(int32_t core_number) const {
  return !is_cut_ && (kept_cores.empty() || std::ranges::count(kept_cores, core_number));
}

Area Area::Merged() const {
  Area area = *this;
  for (int pass = 0; pass < 2; ++pass) {
    if (area.count > 1 && area.stride <= area.length) {
      area.length += (area.count - 1) * area.stride;
      area.count = 1;
    }
    if (area.count == 1) area = {area.length, area.repeats, area.repeat_stride};
  }
  if (area.count == 1) area.stride = 0;
  if (area.repeats == 1 || !area.repeat_stride) area.repeats = 1, area.repeat_stride = 0;
  return area;
}

int32_t Record::Site(const char* name, uintptr_t stack_end) {
  uintptr_t frames[kSiteFrames];
  int count = 0;
  auto hash = reinterpret_cast<uint64_t>(name);
  // A frame begins with the address of the one before it, and where to return to.
  for (auto* frame = static_cast<uintptr_t*>(__builtin_frame_address(0)); count < kSiteFrames;) {
    hash = (hash ^ (frames[count++] = frame[1])) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
    if (frame[0] <= reinterpret_cast<uintptr_t>(frame) || frame[0] >= stack_end) break;
    frame = reinterpret_cast<uintptr_t*>(frame[0]);
  }
  const auto known = site_numbers_.find(hash);
  if (known != site_numbers_.end()) return known->second;
  return site_numbers_[hash] = Site(name, Frames(frames, frames + count));
}

int32_t Record::Site(const char* name, const Frames& frames) {
  sites_.push_back({name, frames});
  return sites_.size() - 1;
}

void Record::Add(const Event& event) {
  is_cut_ |= events_.size() >= max_events;
  if (Keeps(event.core)) events_.push_back(event);
  scalars_from_ = events_.size();
}

void Record::Add(Event event, const Area& area) {
  const bool is_one_run = area.count == 1 && area.length < INT32_MAX;
  event.footprint =
      is_one_run ? -area.length : footprints_.try_emplace(area, footprints_.size()).first->second;
  Add(event);
}

// Scalar accesses keep their order, so those of one site join up until anything else happens.
void Record::AddScalar(const Event& event, int64_t size) {
  if (tape.max_bytes) return Add(event, {size});
  size_t& last = sites_[event.site].last_scalar;
  if (last > scalars_from_) {
    Event& run = events_[last - 1];
    const int64_t ahead = event.address - run.address;
    if (run.core == event.core && run.target == event.target && run.kind == event.kind &&
        ahead >= 0 && ahead <= -run.footprint && ahead < 1 << 30) {
      run.footprint = std::min<int64_t>(run.footprint, -(ahead + size));
      return;
    }
  }
  const size_t from = scalars_from_;
  Add(event, {size});
  scalars_from_ = from;
  last = is_cut_ ? 0 : events_.size();
}

void Record::Report(const Finding& finding, bool is_harmless) {
  std::vector<Finding>& known = is_harmless ? notes_ : hazards_;
  if (known.size() < kMaxFindings && Like(known, finding) == known.end()) known.push_back(finding);
}

uint8_t Record::Suspect(const Finding& finding) {
  const size_t at = Like(suspects_, finding) - suspects_.begin();
  if (at == suspects_.size() && at < kMaxSuspects) suspects_.push_back(finding);
  return std::min(at + 1, kMaxSuspects);
}

Json Record::Save(const std::string& events_path) const {
  std::ofstream(events_path, std::ios::binary)
      .write(reinterpret_cast<const char*>(events_.data()), events_.size() * sizeof(Event));
  std::vector<Json> sites, footprints(footprints_.size()), hazards, notes;
  for (const Place& site : sites_) {
    sites.push_back(Json::Object({{"name", site.name}, {"frames", site.frames}}));
  }
  for (const auto& [area, number] : footprints_) {
    footprints[number] =
        std::vector{area.length, area.repeats, area.count, area.repeat_stride, area.stride};
  }
  for (const Finding& finding : hazards_) hazards.push_back(AsJson(finding));
  for (const Finding& finding : notes_) notes.push_back(AsJson(finding));
  return Json::Object({{"sites", sites},
                       {"footprints", footprints},
                       {"hazards", hazards},
                       {"notes", notes},
                       {"is_cut", is_cut_},
                       {"printed", printed}});
}

}  // namespace opscope
