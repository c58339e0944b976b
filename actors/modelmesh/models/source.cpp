#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/models/inference_service.hpp>
#include <troupe/actors/modelmesh/models/source.hpp>

namespace troupe::modelmesh {
namespace {

class ObjectSource : public PredictorSource {
 public:
  std::optional<Model> get(Context& ctx, const Key& key) const override {
    const auto object = ctx.get(*kind(), key);
    return object ? read(*object) : std::nullopt;
  }

  void for_each(Context& ctx, const std::string& ns,
                const std::function<void(const Model&)>& visit) const override {
    const auto visit_object = [&](const Object& object) {
      const auto model =
          object.partial() ? Model{.problem = "it is too large or too deep", .origin = object} : read(object);
      if (model) visit(*model);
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
    const auto read_part = [&]<class Part>(const char* name, Part& part) {
      try {
        if (const auto stored = object[name]) part = decode<Part>(stored);
      } catch (const Error& error) {
        model.problem = error.what();
      }
    };
    // Apart, since the spec keeps its runtime up whatever the status holds.
    read_part("status", model.status);
    read_part("spec", model.spec);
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
