#include <span>

#include <fmt/format.h>

#include <troupe/base/text.hpp>
#include <troupe/runtime/testing/gateway.hpp>

namespace troupe::testing {

std::string resource_of(const HttpRequest& request) {
  const std::string_view target = request.target;
  auto segments = split(target.substr(0, target.find('?')), '/');
  std::erase(segments, "");
  const bool core = segments.size() > 2 && segments[0] == "api";
  if (!core && (segments.size() <= 3 || segments[0] != "apis")) return {};
  const auto rest = std::span(segments).subspan(core ? 2 : 3);
  const auto plural = rest.size() > 2 && rest[0] == "namespaces" ? rest[2] : rest[0];
  return core ? std::string(plural) : fmt::format("{}.{}", plural, segments[1]);
}

void Gateway::block(const std::string& resource, int status, Handle timer) {
  blocks_.insert_or_assign(resource, Block{status, std::move(timer)});
  for (const auto& [watched, weak] : watches_) {
    if (const auto watch = watched == resource ? weak.lock() : nullptr) watch->cut();
  }
}

void Gateway::end_faults() {
  std::erase_if(blocks_, [](const auto& entry) { return static_cast<bool>(entry.second.timer); });
}

std::optional<HttpResponse> Gateway::refusal(const HttpRequest& request) {
  auto resource = request.method == "GET" ? resource_of(request) : "";
  if (resource.empty()) return std::nullopt;
  const auto block = blocks_.find(resource);
  if (!resource.starts_with("leases.")) resources_read_.insert(std::move(resource));
  if (block == blocks_.end()) return std::nullopt;
  const int status = block->second.status;
  const auto* text = status == 404 ? "page not found" : status == 403 ? "Forbidden" : "refused";
  return HttpResponse{.status = status,
                      .headers = {{"Content-Type", "text/plain; charset=utf-8"}},
                      .body = fmt::format("{} {}\n", status, text)};
}

void Gateway::carry(const HttpRequest& request, std::weak_ptr<Watch> watch) {
  std::erase_if(watches_, [](const auto& entry) { return entry.second.expired(); });
  watches_.emplace_back(resource_of(request), std::move(watch));
}

}  // namespace troupe::testing
