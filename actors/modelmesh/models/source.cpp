#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/models/inference_service.hpp>
#include <troupe/actors/modelmesh/models/source.hpp>

namespace troupe::modelmesh {
namespace {

class ObjectSource : public PredictorSource {
 public:
  std::optional<Model> get(Context& ctx, const Key& key) const override {
    const auto object = ctx.get(*kind(), key);
    // Or a CRD that is away for a moment would have every model deleted.
    if (!object && !ctx.serves(*kind()))
      throw Error(ErrorKind::terminal, fmt::format("the cluster no longer serves {}", kind()->name));
    return object ? read(*object) : std::nullopt;
  }

  void for_each(Context& ctx, const std::string& ns,
                const std::function<void(const Model&)>& visit) const override {
    const auto visit_object = [&](const Object& object) {
      if (const auto model = read(object)) visit(*model);
    };
    ctx.for_each(*kind(), visit_object, {.ns = ns});
  }

 private:
  virtual std::optional<Model> read(const Object& object) const = 0;
};

class Predictors final : public ObjectSource {
 public:
  std::string id() const override { return predictor_source_id; }
  std::optional<Kind> kind() const override { return predictor_kind; }

  Task<> set_status(Context& ctx, const Model& model, const PredictorStatus& status) const override {
    if (status != model.status) co_await ctx.set_status(model.origin, status);
  }

 private:
  std::optional<Model> read(const Object& object) const override {
    Model model{.terminating = object.terminating(), .origin = object};
    try {
      if (const auto status = object["status"]) model.status = decode<PredictorStatus>(status);
      if (const auto spec = object["spec"]) model.spec = decode<PredictorSpec>(spec);
    } catch (const Error& error) {
      model.problem = error.what();
    }
    return model;
  }
};

class InferenceServices final : public ObjectSource {
 public:
  std::string id() const override { return inference_service_source_id; }
  std::optional<Kind> kind() const override { return inference_service_kind; }

  Task<> set_status(Context& ctx, const Model& model, const PredictorStatus& status) const override {
    co_await ctx.set_status(model.origin,
                            inference_service_status(status, model.origin["status"], ctx.now()));
  }

 private:
  std::optional<Model> read(const Object& object) const override {
    return model_of_inference_service(object);
  }
};

}  // namespace

std::shared_ptr<const PredictorSource> predictor_source() { return std::make_shared<Predictors>(); }
std::shared_ptr<const PredictorSource> inference_service_source() {
  return std::make_shared<InferenceServices>();
}

}  // namespace troupe::modelmesh
