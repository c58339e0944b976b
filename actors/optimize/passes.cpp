#include <fmt/format.h>

#include <troupe/actors/optimize/passes.hpp>

namespace troupe::optimize {
namespace {

struct LastWarnings {
  StringMap note_of_reason;
};

}  // namespace

bool is_passing(const Error& error) {
  // Without a reason it is not the API server that answered, but a gateway.
  const int code = error.status().code;
  if ((code == 401 || code == 403 || code == 404 || code > 500) && error.status().reason.empty()) return true;
  return error.no_answer() || error.kind() == ErrorKind::stale || error.kind() == ErrorKind::not_leader ||
         code == 429;
}

void rethrow_if_passing(const Error& error) {
  if (is_passing(error)) throw Error(error);
}

bool is_refusal(const Error& error) {
  // Admission answers 403 too, but for what the patch holds. Only these words are the authoriser's.
  const std::string_view text = error.what();
  const bool lacks_right = error.status().code == 403 && (text.contains(" cannot get resource ") ||
                                                          text.contains(" cannot list resource ") ||
                                                          text.contains(" cannot patch resource "));
  return lacks_right || error.kind() == ErrorKind::out_of_reach;
}

void rethrow_unless_trials_fault(const Error& error) {
  if (is_passing(error) || is_refusal(error)) throw Error(error);
}

bool is_invalid(const Error& error) {
  return error.status().code == 400 || error.status().code == 413 || error.status().code == 422;
}

void warn(Context& ctx, const Object& regarding, const std::string& reason, const std::string& note) {
  if (std::exchange(ctx.state<LastWarnings>().note_of_reason[reason], note) == note) return;
  ctx.log(log::Level::warn, note, {{"reason", reason}});
  ctx.event(regarding, EventType::warning, reason, note);
}

Task<> save(Context& ctx, Trial& trial) {
  forget_secret_patches(trial);
  summarise(trial);
  trial = co_await ctx.update(trial);
}

Task<Outcome> give_up(Context& ctx, Trial& trial, std::string reason, std::string message) {
  fail(trial, ctx.now(), reason, message);
  co_await save(ctx, trial);
  co_return done();
}

std::optional<Experiment> experiment_of(Context& ctx, const Trial& trial) {
  const auto key = experiment_key(trial);
  auto experiment = ctx.get<Experiment>(key);
  if (!experiment)
    warn(ctx, trial.metadata.origin, "ExperimentMissing", "waiting for the Experiment " + key.str());
  return experiment;
}

Kind kind_of(const ObjectReference& target) {
  if (target.api_version.empty())
    throw Error(fmt::format("the reference to {} lacks an apiVersion", target.kind));
  constexpr std::string_view list_suffix = "List";
  Kind kind{target.api_version, target.kind};
  if (target.name.empty() && kind.name.ends_with(list_suffix))
    kind.name.resize(kind.name.size() - list_suffix.size());
  return kind;
}

Task<std::vector<Object>> fetch_targets(Context& ctx, ObjectReference target, Selector selector) {
  const auto kind = kind_of(target);
  if (target.name.empty()) co_return co_await ctx.fetch_list(kind, {.selector = selector, .ns = target.ns});
  std::vector<Object> found;
  if (auto object = co_await ctx.fetch(kind, {target.ns, target.name})) found.push_back(std::move(*object));
  co_return found;
}

}  // namespace troupe::optimize
