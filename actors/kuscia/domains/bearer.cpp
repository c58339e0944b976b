#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/api/service_account_token.hpp>
#include <troupe/actors/kuscia/domains/bearer.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::kuscia {
namespace {

constexpr std::string_view scheme = "Bearer ";
constexpr std::string_view anchor_prefix = "route-token-";
constexpr std::chrono::seconds lifetime = std::chrono::days(3650);

std::string anchor_of(const Object& route) { return fmt::format("{}{}", anchor_prefix, route.uid()); }

/// The payload of a JSON Web Token; "{}" for any other header. Nothing is verified: it only tells whose it
/// is.
std::string claims_in(std::string_view header) {
  const auto parts = split(header, '.');
  if (!header.starts_with(scheme) || parts.size() != 3) return "{}";
  std::string payload(parts[1]);
  std::ranges::replace(payload, '-', '+');
  std::ranges::replace(payload, '_', '/');
  payload.append((4 - payload.size() % 4) % 4, '=');
  try {
    return minify_json(base64_decode(payload));
  } catch (const Error&) {
    return "{}";
  }
}

}  // namespace

void declare_bearer(Controller& controller) {
  controller.writes(kinds::service_account, Writes::token).writes(kinds::secret, Writes::create);
}

Task<std::string> issue_bearer(Context& ctx, const Domain& domain, Object route) {
  const auto& name = domain.metadata.name;
  const auto anchor =
      blank_object(kinds::secret,
                   {.name = anchor_of(route), .ns = name, .owner_references = {controller_reference(route)}});
  const auto made = co_await attempt(ctx.create(anchor, Ownership::none));
  if (!made && !made.error().already_exists()) throw Error(made.error());

  auto request = blank_object(kinds::token_request, {.name = name, .ns = name});
  request["spec"] = {
      {"expirationSeconds", lifetime.count()},
      {"boundObjectRef", {{"apiVersion", "v1"}, {"kind", "Secret"}, {"name", anchor_of(route)}}}};
  const auto reply = co_await ctx.create(request);
  const auto token = reply["status"]["token"].string();
  if (token.empty()) throw Error("the server issued no token for the ServiceAccount " + name);
  co_return std::string(scheme) + token;
}

bool is_bearer_of(std::string_view header, const std::string& domain) {
  const auto claims = claims_in(header);
  return JsonView(claims)["sub"].is(fmt::format("system:serviceaccount:{0}:{0}", domain));
}

bool is_outdated_bearer(std::string_view header, const Domain& domain, const Object& route) {
  if (!is_bearer_of(header, domain.metadata.name)) return false;
  const auto text = claims_in(header);
  const JsonView claims(text);
  const auto anchor = claims["kubernetes.io"]["secret"]["name"].string();
  if (anchor.starts_with(anchor_prefix) && anchor != anchor_of(route)) return true;
  const auto issued = claims["iat"].integer();
  return issued && *issued < domain.metadata.creation_timestamp.value_or(Time()).time_since_epoch().count();
}

}  // namespace troupe::kuscia
