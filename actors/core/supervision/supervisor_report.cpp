// How a supervisor describes itself.
#include <troupe/actors/core/supervision/supervisor.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe {
namespace {

bool is_named(const detail::ControllerSpec& spec, std::string_view kind) {
  if (kind.empty() || spec.receive || equal_ignoring_case(spec.name, kind)) return true;
  return spec.kind && (equal_ignoring_case(spec.kind->name, kind) ||
                       equal_ignoring_case(plural_of(to_lower(spec.kind->name)), kind));
}

bool is_wanted(const Key& key, const Inquiry& inquiry) {
  if (inquiry.name && key.name != *inquiry.name) return false;
  if (inquiry.ns && !key.ns.empty() && key.ns != *inquiry.ns) return false;
  if (inquiry.text.contains('/')) return key.str().contains(inquiry.text);
  return key.name.contains(inquiry.text) || key.ns.contains(inquiry.text);
}

CacheReport describe(const Cache& cache) {
  CacheReport report{cache.spec().kind.name, cache.spec().selector.str(), cache.size()};
  if (cache.state() == CacheState::syncing) report.problem = "not filled yet";
  if (const auto trouble = cache.trouble()) report.problem = trouble->what();
  if (cache.state() == CacheState::unserved) report.problem = "not served";
  return report;
}

}  // namespace

void Supervisor::receive(const Inspect& message) {
  const auto& [inquiry, reply] = message;
  SupervisorReport report{.family = workplace_->family->family().name(),
                          .cluster = workplace_->cluster->name(),
                          .on_shard = options_.shard_id != 0,
                          .working = started_ && !options_.paused,
                          .objects = roster_.size(),
                          .running = running_.size(),
                          .queued = queue_.size(),
                          .failing = errors_.size()};
  for (const auto& [cache, optional] : workplace_->caches()) report.caches.push_back(describe(*cache));
  if (!report.on_shard) {
    report.brakes = workplace_->family->brake()->reports();
    report.deletes_waiting = workplace_->family->brake()->waiting();
  }
  std::vector<bool> named;
  for (const auto& controller : workplace_->controllers) {
    named.push_back(is_named(controller.spec, inquiry.kind));
    if (named.back()) report.controllers.push_back(controller.spec.name);
  }

  const auto consider = [&](SlotId id) {
    const auto controller = roster_.controller_of(id);
    const auto record = roster_.record_of(id);
    if (!controller || !named[*controller] || !is_wanted(roster_.record(record).key, inquiry)) return;
    if (report.matched++ >= inquiry.limit) return;
    const auto& spec = workplace_->controllers[*controller].spec;
    const auto& slot = roster_.slot(id);
    auto& state = report.matches.emplace_back(spec.name, roster_.record(record).key,
                                              running_.contains(record), slot.pending, slot.failures);
    if (slot.due != Instant::max()) state.timer = slot.due - self_.executor().now();
    if (spec.kind) state.kind = spec.kind->name;
    if (const auto error = errors_.find(id); error != errors_.end()) state.error = error->second;
  };
  if (inquiry.only_failing) {
    for (const auto& [id, error] : errors_) consider(id);
  } else {
    for (SlotId id = 0; id < roster_.slot_count(); ++id) consider(id);
  }
  reply(std::move(report));
}

}  // namespace troupe
