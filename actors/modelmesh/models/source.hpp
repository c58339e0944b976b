#pragma once

#include <troupe/actors/core/api/controller.hpp>
#include <troupe/actors/modelmesh/models/predictor.hpp>

namespace troupe::modelmesh {

/// Somewhere that users declare models. Its methods may be called on several threads at once.
class PredictorSource {
 public:
  virtual ~PredictorSource() = default;

  /// Owns its models in the mesh, and is part of their ids. Lower-case letters and digits.
  virtual std::string id() const = 0;
  /// Set if each model is an object of this kind, under the same name. The kind may then be read.
  virtual std::optional<Kind> kind() const { return std::nullopt; }
  /// For a source without a kind: names each model at once, and again whenever it comes, changes or goes.
  /// Several watches run side by side.
  virtual Handle watch(WakeKey /*wake*/) const { return {}; }

  virtual std::optional<Model> get(Context& ctx, const Key& key) const = 0;
  /// `visit` is quick, and reads nothing else.
  virtual void for_each(Context& ctx, const std::string& ns,
                        const std::function<void(const Model&)>& visit) const = 0;
  /// Also called when the status is as it was.
  virtual Task<> set_status(Context& ctx, const Model& model, const PredictorStatus& status) const = 0;
};

using Sources = std::vector<std::shared_ptr<const PredictorSource>>;

std::shared_ptr<const PredictorSource> predictor_source();
std::shared_ptr<const PredictorSource> inference_service_source();

}  // namespace troupe::modelmesh
