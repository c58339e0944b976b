// A mesh knows a model by its name alone. Where namespaces share one, a name is the first comer's.
#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/models/registration.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {
namespace {

/// Those that may have models in the mesh: one with a mistyped label keeps what it has.
std::set<std::string> sharing_namespaces(Context& ctx, const Setup& setup) {
  static const auto enabled = Selector::parse(fmt::format("{0},{0}!=false", enabled_label));
  std::set<std::string> names{setup.ns};
  ctx.for_each(kinds::namespace_, [&](const Object& space) { names.emplace(space.name()); },
               {.selector = enabled});
  if (!setup.namespaces.empty())
    std::erase_if(names,
                  [&](const std::string& ns) { return std::ranges::count(setup.namespaces, ns) == 0; });
  return names;
}

/// The lowest has the name. Age alone would let an old object take it, by an edit, from a model that serves.
auto precedence(const Model& model, const std::string& ns) {
  const bool is_invalid = !model.problem.empty() || !problem_with(model.spec).empty();
  const bool is_outside = model.status.active_model_state == ModelState::Pending;
  return std::tuple(is_outside, is_outside && is_invalid,
                    model.origin.metadata()["creationTimestamp"].string(), ns);
}

}  // namespace

bool is_name_of_another(Context& ctx, const Setup& setup, const PredictorSource& source,
                        const std::optional<Model>& own) {
  const Key& key = ctx.key();
  return std::ranges::any_of(sharing_namespaces(ctx, setup), [&](const std::string& ns) {
    const auto other = ns == key.ns ? std::nullopt : source.get(ctx, {ns, key.name});
    return other && (!own || precedence(*other, ns) < precedence(*own, key.ns));
  });
}

}  // namespace troupe::modelmesh
