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

/// An AppImage is an administrator's. Throws Error unless the domain also lets the authors in cross-domain do
/// `what`, which goes beyond it.
inline Task<> require_consent(Context& ctx, std::string domain, std::string what) {
  if (co_await ctx.reaches(cross_domain, domain)) co_return;
  throw Error(what + ", which needs the label accept.troupe.internal/cross-domain=true on the namespace " +
              domain);
}

}  // namespace troupe::kuscia
