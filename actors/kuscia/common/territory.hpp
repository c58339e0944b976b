// Which namespaces are Kuscia's. A name alone proves nothing: any Domain or job may say "kube-system".
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {

/// It was made for the domain of its name, or its owner has labelled it so. `home` is the own domain, whose
/// namespace Kuscia's start-up makes without the label.
inline bool is_domains(const Object& space, std::string_view home) {
  return space.label(label::domain_name) == space.name() || space.name() == home;
}

/// It exists, and is no domain's. The controller must cache the labels of Namespaces.
inline bool is_foreign(Context& ctx, const std::string& name, std::string_view home) {
  const auto space = ctx.get(kinds::namespace_, name);
  return space && !is_domains(*space, home);
}

/// What to say of such a one.
inline std::string not_a_domains(const std::string& name) {
  return "the namespace " + name + " is not Kuscia's: its owner can give it the label " + label::domain_name +
         "=" + name;
}

inline constexpr const char* consent_label = "accept.troupe.internal/cross-domain";

/// An AppImage is an administrator's. Whether the domain lets the authors in cross-domain go beyond it.
inline Task<bool> has_consent(Context& ctx, std::string domain) {
  if (co_await ctx.reaches(cross_domain, domain)) co_return true;
  const auto cached = ctx.get(kinds::namespace_, domain);
  if (cached && cached->label(consent_label) == "true") co_return false;  // Refused for another reason.
  // A refusal ends work, and the label may be newer than the cache.
  const auto live = co_await ctx.fetch(kinds::namespace_, domain);
  co_return live.value_or(Object()).label(consent_label) == "true";
}

/// What to say of one that does not let them do `what`.
inline std::string lacks_consent(const std::string& domain, const std::string& what) {
  return what + ", which needs the label " + consent_label + "=true on the namespace " + domain;
}

}  // namespace troupe::kuscia
