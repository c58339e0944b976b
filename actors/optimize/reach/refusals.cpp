#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/outside.hpp>
#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/refusals.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/http/addresses.hpp>
#include <troupe/k8s/http/links.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe::optimize {
namespace {

bool has_forbidden_address(const std::string& origin) {
  const auto host = result_of([&] { return parse_server_url(origin).address.host; }).value_or("");
  return !ip_bytes(host).empty() && is_link_local_or_metadata(host);
}

}  // namespace

/// Any other error, such as an unknown kind, is for the trial to fail with.
bool Refusals::note(const Error& error) {
  if (error.kind() != ErrorKind::out_of_reach) return true;
  if (std::ranges::count(all_, error.what()) == 0) all_.emplace_back(error.what());
  return false;
}

Task<bool> Refusals::judge(Target target) {
  const auto judged = co_await attempt(ctx_.require_reach(target.kind, target.key, target.writes));
  if (!judged) rethrow_if_passing(judged.error());
  co_return judged || note(judged.error());
}

Task<bool> Refusals::judge(std::span<const Target> targets, std::string partner) {
  const bool acts_as_partner =
      partner == ctx_.key().ns || home_of(ctx_, partner) == home_of(ctx_, ctx_.key().ns);
  bool allowed = true;
  for (const auto& target : targets) {
    if (!co_await judge(target)) allowed = false;
    const auto& ns = target.key.ns;
    const bool is_watched = co_await ctx_.reaches(ns, ns);
    if (acts_as_partner || !is_watched || co_await ctx_.reaches(partner, ns)) continue;
    add(fmt::format("refused to use {} {}: {}", target.kind.name, target.key.str(),
                    not_accepted(ctx_, ns, partner)));
    allowed = false;
  }
  co_return allowed;
}

Task<bool> Refusals::judge_url(std::string url) {
  const auto origin = origin_of(url);
  if (origin.empty() || !(ctx_.dry_run() || has_forbidden_address(origin))) co_return true;
  // The core refuses before it dials.
  const auto asked = co_await attempt(ctx_.http(origin, {.method = "HEAD"}, limited_to(2s, false)));
  co_return asked || note(asked.error());
}

void Refusals::add(std::string text) {
  if (std::ranges::count(all_, text) > 0) return;
  all_.push_back(text);
  unannounced_.push_back(std::move(text));
}

void Refusals::announce(const Object& regarding) const {
  if (!unannounced_.empty())
    warn(ctx_, regarding, out_of_reach, fmt::to_string(fmt::join(unannounced_, "; ")));
}

std::string Refusals::text() const { return fmt::to_string(fmt::join(all_, "; ")); }

}  // namespace troupe::optimize
