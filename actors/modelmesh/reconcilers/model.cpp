#include <fmt/format.h>

#include <troupe/actors/modelmesh/models/registration.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/reconcilers/reprieve.hpp>

namespace troupe::modelmesh {
namespace {

// No key in etcd marks the end of either wait.
constexpr Duration while_waiting_for_runtime = 3s;
constexpr Duration while_loading = 1s;

class ModelPass {
 public:
  ModelPass(Context& ctx, const Setup& setup, const PredictorSource& source)
      : ctx_(ctx),
        setup_(setup),
        source_(source),
        escapes_(escapes_of(setup.variant)),
        vmodel_{ctx.key().name, source.id()},
        mesh_(meshes.read(ctx, ctx.key().ns)) {}

  Task<Outcome> run() {
    const auto model = source_.get(ctx_, ctx_.key());
    if (mesh_ && mesh_->is_shared && is_name_of_another(ctx_, setup_, source_, model))
      co_return co_await give_way(model);
    if (!model) co_return co_await unregister();
    ctx_.state<Reprieve>() = {};
    const auto problem = model->problem.empty() ? problem_with(model->spec) : model->problem;
    if (!problem.empty()) co_return co_await report_invalid(*model, problem);
    if (!mesh_) co_return done();
    co_return co_await register_model(*model);
  }

 private:
  /// Empty if a dry run has skipped it.
  Task<std::optional<RpcReply>> call(OutsideCall what, const char* method, std::string body) {
    if (!mesh_->channel) throw Error("cannot reach the mesh: " + mesh_->problem);
    co_return co_await ctx_.call<RpcReply>(
        std::move(what),
        [&](const Reply<RpcReply>& reply) { return mesh_->channel->call({method, body}, reply); },
        rpc_timeout);
  }

  Task<VModelReport> ask_status() {
    const auto reply = co_await call({"getVModelStatus", false}, vmodel_status_method, to_wire(vmodel_));
    co_return read_vmodel_report(reply->value("getVModelStatus"));
  }

  /// The mesh is not even asked, since it would tell of the other's model.
  Task<Outcome> give_way(const std::optional<Model>& model) {
    constexpr auto problem = "a model of another namespace has this name in the mesh that both use";
    if (model) co_await source_.set_status(ctx_, *model, with_invalid_spec({}, problem, "", false));
    co_return done();
  }

  Task<Outcome> unregister() {
    // If the namespace gets a mesh later, the first list of its keys in etcd brings this one back.
    if (!mesh_) co_return forget();
    if (const auto kind = source_.kind(); kind && !ctx_.get(*kind, ctx_.key())) {
      if (const auto wait = co_await ctx_.state<Reprieve>().left(ctx_, *kind)) co_return after(*wait);
    }
    if (mesh_->has_no_pods()) co_return done();
    if (ctx_.dry_run() && (co_await ask_status()).target_id.empty()) co_return forget();
    if (const auto reply = co_await call({"deleteVModel"}, delete_vmodel_method, to_wire(vmodel_)))
      reply->value("deleteVModel");
    co_return forget();
  }

  /// The mesh is not told, so that the last valid model serves on.
  Task<Outcome> report_invalid(const Model& model, const std::string& problem) {
    auto status = model.status;
    std::optional<Error> trouble;
    bool served = status.available && !(mesh_ && mesh_->has_no_pods());
    if (mesh_ && !mesh_->has_no_pods()) {
      if (const auto report = co_await attempt(ask_status())) {
        status = with_states(std::move(status), *report, mesh_->urls);
        served = true;
      } else {
        trouble = report.error();
      }
    }
    const auto id = model.problem.empty() ? model_id(vmodel_, model.spec, escapes_) : "";
    status = with_invalid_spec(std::move(status), problem, id, served);
    co_await source_.set_status(ctx_, model, status);
    if (trouble) throw Error(*trouble);
    co_return next(status);
  }

  Task<Outcome> register_model(const Model& model) {
    const auto wanted = registration_of(vmodel_, model, escapes_);
    if (mesh_->has_no_pods()) co_return co_await conclude(model, without_pods(model.status, wanted.model_id));
    if (ctx_.dry_run()) {
      // So that it lists only the models that would be loaded anew.
      const auto report = co_await ask_status();
      if (report.target_id == wanted.model_id) co_return co_await conclude(model, report);
    }
    const auto reply = co_await call({"setVModel " + wanted.model_id}, set_vmodel_method, to_wire(wanted));
    if (!reply) co_return done();
    if (reply->code == RpcCode::already_exists) {
      co_await source_.set_status(ctx_, model, with_name_taken(model.status));
      throw Error("a model of this name from another source is already in the mesh");
    }
    co_return co_await conclude(model, read_vmodel_report(reply->value("setVModel")));
  }

  Task<Outcome> conclude(const Model& model, const VModelReport& report) {
    return conclude(model, with_report(model.status, report, mesh_->urls, ctx_.now()));
  }

  Task<Outcome> conclude(const Model& model, PredictorStatus status) {
    co_await source_.set_status(ctx_, model, status);
    co_return next(status);
  }

  Outcome next(const PredictorStatus& status) {
    if (!mesh_ || !mesh_->channel) return done();
    if (!status.available) {
      ctx_.subscribe(more_pods_signal(ctx_.key().ns));
      if (meshes.peek(ctx_, ctx_.key().ns) != mesh_) return after(0s);
    }
    if (status.waiting()) return after(while_waiting_for_runtime);
    return status.active_model_state == ModelState::Loading ? after(while_loading) : done();
  }

  Context& ctx_;
  const Setup& setup_;
  const PredictorSource& source_;
  GoEscapes escapes_;
  VModelName vmodel_;
  std::shared_ptr<const Mesh> mesh_;
};

}  // namespace

std::string controller_of(const PredictorSource& source) {
  const auto kind = source.kind();
  return kind ? to_lower(kind->name) : "predictor-" + source.id();
}

Task<Outcome> reconcile_model(Context& ctx, const Setup& setup, const PredictorSource& source) {
  ModelPass pass(ctx, setup, source);
  co_return co_await pass.run();
}

}  // namespace troupe::modelmesh
