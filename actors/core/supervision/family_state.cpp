#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/supervision/family_state.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_outside_services = 32;

}  // namespace

HostedFamily::HostedFamily(std::shared_ptr<Host> host, Family family, std::vector<std::string> managers)
    : host(std::move(host)), family(std::move(family)), managers(std::move(managers)) {
  const auto& options = this->family.options();
  for (const auto& controller : this->family.controllers()) {
    const auto& spec = controller.spec();
    const int workers = (spec.on_shards ? options.shard_scheduling : options.scheduling).workers;
    if (workers < 1) throw Error(fmt::format(R"(controller "{}" needs at least one worker)", spec.name));
    if (spec.on_shards && !options.shards) {
      throw Error(
          fmt::format(R"(controller "{}" runs on shards: set the family's options().shards)", spec.name));
    }
    metrics[spec.name] =
        std::make_shared<ControllerMetrics>(this->host->executor, this->host->metrics, spec.name, workers);
    if (!spec.queue_gauge.empty())
      metrics[spec.name]->publish_depth_as(
          this->host->metrics.gauge(spec.queue_gauge, "Objects waiting for a pass."));
  }
}

FamilyState::FamilyState(std::shared_ptr<const HostedFamily> hosted, std::shared_ptr<Cluster> hub,
                         Instant open_until)
    : hosted_(std::move(hosted)),
      hub_(std::move(hub)),
      gate_(std::make_shared<Gate>(host(), open_until)),
      board_(host().executor),
      brake_(std::make_shared<Brake>(host().executor, options().brake, host().dry_run)),
      lookout_(hub_->client(), options().field_manager, options().event_api),
      twins_(host().executor),
      hub_events_(hub_->client(), event_options()) {
  for (const auto& [follow, kind, view, entry_of] : options().shards.parts()) {
    shard_caches_.push_back(
        follow ? nullptr
               : hub_->cache({.kind = kind,
                              .namespaces = view.ns.empty() ? options().namespaces : std::vector{view.ns},
                              .selector = Selector::parse(view.selector),
                              .name = view.name,
                              .projection = view.projection,
                              .managers = hosted_->managers}));
  }
}

EventOptions FamilyState::event_options() const {
  return {.controller = options().field_manager,
          .instance = host().identity,
          .api = options().event_api,
          .before_send = [host = hosted_->host, gate = gate_] { gate->check(); }};
}

Task<Handle> FamilyState::lock(std::string name) {
  std::unique_lock guard(mutex_);
  const auto entry = locks_.try_emplace(std::move(name)).first;
  ++entry->second.users;
  guard.unlock();
  Handle use([self = shared_from_this(), entry] {
    const std::scoped_lock lock(self->mutex_);
    if (--entry->second.users == 0) self->locks_.erase(entry);
  });
  auto turn = co_await entry->second.turn.acquire();
  co_return Handle([use = std::move(use), turn = std::move(turn)] mutable { turn.cancel(); });
}

std::shared_ptr<Transport> FamilyState::connect(const ClusterConfig& config) {
  const std::scoped_lock lock(mutex_);
  const auto known =
      std::ranges::find_if(services_, [&](const auto& service) { return service.first == config; });
  if (known != services_.end()) {
    std::rotate(known, known + 1, services_.end());
  } else {
    services_.emplace_back(config, host().network->connect(config));
    if (services_.size() > max_outside_services) services_.erase(services_.begin());
  }
  return services_.back().second;
}

}  // namespace troupe
