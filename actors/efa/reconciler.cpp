#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/efa/install.hpp>
#include <troupe/actors/efa/reconciler.hpp>

namespace troupe::efa {
namespace {

constexpr Duration longest_wait = 60s;
constexpr std::size_t longest_cause = 2048;

const DriverStatus creating{"Creating"};
// The original's spelling, which scripts may look for.
const DriverStatus discovering{"DeviceDiscovery",
                               "Waiting for Node Disocvery to create fms.io labels at all the workers"};
const DriverStatus ready{"Ready", "Ready"};
const DriverStatus deleting{"Deleting", "Deleting"};
const DriverStatus failed_to_delete{"Error", "Failed to delete resources"};

DriverStatus failed_to_create(const Error& error) {
  return {"Error",
          fmt::format("Failed to create resources, err={}", truncate_utf8(error.what(), longest_cause))};
}

DriverStatus ignored_for(const Object& rival) {
  return {"Ignored", fmt::format("Ignored since an active resource is already deployed ({})", rival.name())};
}

DriverStatus status_of(const Object& object) {
  const auto status = object["status"];
  return {status["condition"].string(), status["description"].string()};
}

bool is_ignored(const Object& object) { return status_of(object).condition == "Ignored"; }

/// The lowest is active. Times in RFC 3339 sort as text.
auto precedence(const Object& object) {
  return std::tuple(!object.has_finalizer(finalizer), object.metadata()["creationTimestamp"].raw_string(),
                    object.name());
}

/// The last wait, if the last pass waited.
struct Waiting {
  Duration delay{};
};

/// Gives the driver the finalizer, which makes it the active one, or else says how its pass ends.
Task<std::optional<Outcome>> activate(Context& ctx, const Driver& driver) {
  const Handle turn = co_await ctx.lock(driver.profile.kind.name);
  const auto all = ctx.list(driver.profile.kind);
  if (const auto rival = active_rival(driver.object, all)) {
    co_await ctx.set_status(driver.object, ignored_for(rival));
    co_return forget();
  }
  const auto leaving = std::ranges::find_if(
      all, [](const Object& other) { return other.terminating() && other.has_finalizer(finalizer); });
  if (leaving != all.end()) {
    ctx.log(log::Level::info, "waiting for an earlier driver to be deleted", {{"earlier", leaving->name()}});
    co_return done();
  }
  co_await ctx.add_finalizer();
  co_return std::nullopt;
}

Task<Outcome> bring_up(Context& ctx, const Driver& driver) {
  if (!driver.object.has_finalizer(finalizer)) {
    if (const auto end = co_await activate(ctx, driver)) co_return *end;
  }
  if (status_of(driver.object).condition.empty()) co_await ctx.set_status(driver.object, creating);
  const auto progress = co_await install(ctx, driver);
  auto& delay = ctx.state<Waiting>().delay;
  if (progress == Progress::ready) {
    delay = {};
    co_await ctx.set_status(driver.object, ready);
    co_return done();
  }
  co_await ctx.set_status(driver.object, progress == Progress::awaits_nodes ? discovering : creating);
  delay = std::min(delay + 1s, longest_wait);
  co_return after(delay);
}

/// Shows the failure in the status if it can. Either way it is `error` that ends the pass.
Task<> fail(Context& ctx, const Driver& driver, Error error, DriverStatus status) {
  if (is_race(error)) throw Error(error);
  const auto shown = co_await attempt(ctx.set_status(driver.object, status));
  // A terminal error would not be tried again, and so never be shown.
  throw Error(!shown && error.kind() == ErrorKind::terminal ? shown.error() : error);
}

}  // namespace

Object active_rival(const Object& newcomer, const std::vector<Object>& all_of_its_kind) {
  Object first = newcomer;
  for (const auto& other : all_of_its_kind) {
    if (!other.terminating() && !is_ignored(other) && precedence(other) < precedence(first)) first = other;
  }
  return first.name() == newcomer.name() ? Object() : first;
}

Task<Outcome> reconcile(Context& ctx, Driver driver) {
  if (is_ignored(driver.object)) co_return forget();
  const auto outcome = co_await attempt(bring_up(ctx, driver));
  if (!outcome) {
    ctx.state<Waiting>() = {};
    co_await fail(ctx, driver, outcome.error(), failed_to_create(outcome.error()));
  }
  co_return *outcome;
}

Task<Outcome> clean_up(Context& ctx, Driver driver) {
  if (co_await ctx.being_uninstalled(driver.profile.kind)) {
    const auto left = co_await attempt(leave_installed(ctx, driver));
    if (!left) co_await fail(ctx, driver, left.error(), failed_to_delete);
    co_return done();
  }
  // A retry stays in Error, rather than flip between the two.
  if (status_of(driver.object) != failed_to_delete) co_await ctx.set_status(driver.object, deleting);
  const auto removed = co_await attempt(uninstall(ctx, driver));
  if (!removed) co_await fail(ctx, driver, removed.error(), failed_to_delete);
  co_return done();
}

}  // namespace troupe::efa
