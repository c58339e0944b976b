#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/base/text.hpp>
#include <troupe/runtime/probes.hpp>

namespace troupe {
namespace {

using Checks = std::map<std::string, Probes::Check>;

HttpResponse plain(int status, std::string body) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"}, {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(body)};
}

HttpResponse not_found() { return plain(404, "404 page not found\n"); }

std::optional<std::string> problem_of(const Probes::Check& check) {
  try {
    return check();
  } catch (...) {
    return current_error().what();
  }
}

HttpResponse run_one(const Checks& checks, std::string_view wanted) {
  for (const auto& [name, check] : checks) {
    if (wanted != name && wanted != url_escape(name)) continue;
    const auto problem = problem_of(check);
    return problem ? plain(500, fmt::format("internal server error: {}\n", *problem)) : plain(200, "ok");
  }
  return not_found();
}

HttpResponse run_all(const Checks& checks, std::string_view probe, std::string_view query) {
  constexpr std::string_view exclude = "exclude=";
  bool verbose = false;
  std::set<std::string_view> excluded;
  for (const auto parameter : split(query, '&')) {
    verbose |= parameter == "verbose" || parameter.starts_with("verbose=");
    if (parameter.starts_with(exclude)) excluded.insert(parameter.substr(exclude.size()));
  }

  bool failed = false;
  std::string report;
  for (const auto& [name, check] : checks) {
    if (excluded.erase(name) + excluded.erase(url_escape(name)) > 0) {
      report += fmt::format("[+]{} excluded: ok\n", name);
    } else if (const auto problem = problem_of(check)) {
      report += fmt::format("[-]{} failed: {}\n", name, *problem);
      failed = true;
    } else {
      report += fmt::format("[+]{} ok\n", name);
    }
  }
  if (!failed && !verbose) return plain(200, "ok");
  for (const auto name : excluded) {
    report += fmt::format("warn: some health checks cannot be excluded: no matches for \"{}\"\n", name);
  }
  return plain(failed ? 500 : 200,
               fmt::format("{}{} check {}\n", report, probe, failed ? "failed" : "passed"));
}

}  // namespace

void Probes::add_liveness(std::string name, Check check) {
  const std::scoped_lock lock(mutex_);
  liveness_.insert_or_assign(std::move(name), std::move(check));
}

void Probes::add_readiness(std::string name, Check check) {
  const std::scoped_lock lock(mutex_);
  readiness_.insert_or_assign(std::move(name), std::move(check));
}

Handle Probes::send(HttpRequest request, OnResponse on_response) {
  const std::string_view target = request.target;
  const auto path = target.substr(0, target.find('?'));
  const auto query = target.substr(std::min(path.size() + 1, target.size()));
  const auto steps = split(path, '/');
  if (steps.size() < 2 || (steps[1] != "healthz" && steps[1] != "readyz")) {
    on_response(not_found());
    return {};
  }
  const auto probe = steps[1];
  const auto name = path.substr(std::min(probe.size() + 2, path.size()));

  // A copy, so that a check may take locks that are held while checks are added.
  std::unique_lock lock(mutex_);
  const auto checks = probe == "healthz" ? liveness_ : readiness_;
  lock.unlock();
  on_response(name.empty() ? run_all(checks, probe, query) : run_one(checks, name));
  return {};
}

}  // namespace troupe
