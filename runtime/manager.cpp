#include <algorithm>

#include <fmt/format.h>

#include <troupe/runtime/leader_actor.hpp>
#include <troupe/runtime/manager.hpp>

namespace troupe {
namespace {

using enum FamilyStatus::Phase;

// Beyond the workers, for watches that are starting, lists and Events.
constexpr std::size_t spare_requests = 8;
constexpr Duration lease_tolerance = 20s;

bool is_over(const FamilyStatus& status) { return status.phase == stopped || status.phase == failed; }

std::vector<std::string> field_managers(const std::vector<Family>& families) {
  std::set<std::string> names;
  for (const auto& family : families) {
    names.insert(family.options().field_manager);
    names.insert(family.options().replaced_managers.begin(), family.options().replaced_managers.end());
  }
  return {names.begin(), names.end()};
}

ClientOptions client_options(const std::vector<Family>& families, const ManagerOptions& manager) {
  ClientOptions options{.max_in_flight = spare_requests,
                        .rate = {manager.requests_per_second, manager.request_burst}};
  if (families.size() == 1) options.user_agent = families.front().options().field_manager + "/troupe";
  for (const auto& family : families) {
    options.max_in_flight += static_cast<std::size_t>(std::max(family.options().scheduling.workers, 0));
  }
  return options;
}

std::optional<LeaseOptions> lease_of(const Family& family, const Host& host, const ManagerOptions& options) {
  if (!options.election || host.dry_run) return std::nullopt;
  const auto& [ns, duration, renew_deadline, retry_period] = *options.election;
  auto home = family.options().lease_namespace;
  if (home.empty()) home = ns.empty() ? options.hub.default_namespace : ns;
  LeaseOptions lease{.lease = {home, family.options().lease_name},
                     .identity = host.identity,
                     .duration = duration,
                     .renew_deadline = renew_deadline,
                     .retry_period = retry_period};
  lease.validate();
  return lease;
}

}  // namespace

class Manager::Statuses {
 public:
  Statuses(const std::vector<Family>& families, std::function<void()> on_finished)
      : on_finished_(std::move(on_finished)) {
    for (const auto& family : families) {
      if (std::ranges::count(families, family.name(), &Family::name) > 1) {
        throw Error(ErrorKind::usage, fmt::format(R"(the family "{}" is named twice)", family.name()));
      }
      families_.push_back({family.name()});
    }
  }

  void set(const FamilyStatus& status) {
    const std::scoped_lock lock(mutex_);
    auto& known = *std::ranges::find(families_, status.name, &FamilyStatus::name);
    if (is_over(known)) return;
    known = status;
    if (status.phase == failed)
      log::error("a family has failed", {{"family", status.name}, {"error", status.problem}});
    if (on_finished_ && std::ranges::all_of(families_, is_over)) std::exchange(on_finished_, nullptr)();
  }

  void set_hub_problem(std::optional<std::string> problem) {
    const std::scoped_lock lock(mutex_);
    hub_problem_ = std::move(problem);
  }

  void detach() {
    const std::scoped_lock lock(mutex_);
    on_finished_ = nullptr;
  }

  std::vector<FamilyStatus> families() const {
    const std::scoped_lock lock(mutex_);
    return families_;
  }

  std::optional<std::string> hub_problem() const {
    const std::scoped_lock lock(mutex_);
    return hub_problem_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<FamilyStatus> families_;
  std::optional<std::string> hub_problem_ = "the cluster has not answered yet";
  std::function<void()> on_finished_;
};

struct Manager::Actors {
  std::vector<Actor<LeaderActor>> leaders;
};

Manager::Manager(const std::shared_ptr<Host>& host, std::vector<Family> families, ManagerOptions options)
    : statuses_(std::make_shared<Statuses>(families, std::move(options.on_finished))),
      actors_(std::make_unique<Actors>()) {
  const auto on_health = [statuses = statuses_](const std::optional<Error>& problem) {
    statuses->set_hub_problem(
        problem ? std::optional(fmt::format("the cluster is unreachable: {}", problem->what()))
                : std::nullopt);
  };
  const auto fail_all = [statuses = statuses_](const Error& error) {
    for (const auto& family : statuses->families()) statuses->set({family.name, failed, error.what()});
  };
  const auto hub = std::make_shared<Cluster>(
      host->executor, *host->network, host->metrics, options.hub,
      Cluster::Options{.shard = {.name = "hub",
                                 .watches = {.streaming_lists = host->streaming_lists},
                                 .on_health = on_health},
                       .client = client_options(families, options),
                       .on_crash = fail_all});

  const auto managers = field_managers(families);
  for (auto& family : families) {
    if (family.options().namespaces.empty()) family.options().namespaces = options.namespaces;
    const auto on_crash = [statuses = statuses_, name = family.name()](const Error& error) {
      statuses->set({name, failed, error.what()});
    };
    LeaderActor::Options leader{
        .lease = lease_of(family, *host, options),
        .shutdown_grace = options.shutdown_grace,
        .keep_trying = options.keep_trying,
        .on_status = [statuses = statuses_](const FamilyStatus& status) { statuses->set(status); }};
    actors_->leaders.push_back(Actor<LeaderActor>::spawn(
        host->executor, on_crash, std::make_shared<const HostedFamily>(host, std::move(family), managers),
        hub, std::move(leader)));
  }
}

Manager::~Manager() { statuses_->detach(); }

void Manager::stop() {
  for (const auto& leader : actors_->leaders) leader.send(LeaderActor::Stop{});
}

void Manager::resync() {
  for (const auto& leader : actors_->leaders) leader.send(LeaderActor::Resync{});
}

std::vector<FamilyStatus> Manager::families() const { return statuses_->families(); }

bool Manager::finished() const { return std::ranges::all_of(families(), is_over); }

std::optional<std::string> Manager::not_ready() const {
  if (auto problem = statuses_->hub_problem()) return problem;
  for (const auto& family : families()) {
    if (!family.problem.empty()) return fmt::format("{}: {}", family.name, family.problem);
    if (family.phase == checking) return family.name + ": checking for its CRDs and its rights";
  }
  return std::nullopt;
}

std::optional<std::string> Manager::failure() const {
  for (const auto& family : families()) {
    if (family.phase == failed) return fmt::format("{}: {}", family.name, family.problem);
  }
  return std::nullopt;
}

std::optional<std::string> Manager::stuck_as_leader(Instant now) const {
  for (const auto& family : families()) {
    if (family.lease_expiry && now > *family.lease_expiry + lease_tolerance)
      return family.name + ": still leading, though its Lease ran out over 20 s ago";
  }
  return std::nullopt;
}

}  // namespace troupe
