// How many pods a runtime has: scale to zero, and the annotations that ask for an autoscaler.
#pragma once

#include <troupe/actors/modelmesh/runtimes/runtime.hpp>

namespace troupe::modelmesh {

/// Keeps a runtime up for a while after its last model. One that never had any goes down at once.
class GracePeriod {
 public:
  /// How much longer its pods stay: zero if they should go, and nothing while it has models.
  std::optional<Duration> left(bool has_models, Instant now, Duration period);

 private:
  bool had_models_ = false;
  std::optional<Instant> idle_since_;
};

struct Autoscaling {
  int least = 1;
  int most = 1;
  std::string metric = "cpu";
  int utilization = 80;
  /// A default stands in for an annotation that is no integer.
  bool is_guessed = false;
};

/// Nothing if it asks for no autoscaler. Throws ErrorKind::terminal for a class that is not known.
std::optional<Autoscaling> autoscaling_of(const Runtime& runtime);
Json wanted_autoscaler(const Runtime& runtime, const Autoscaling& autoscaling, const Key& deployment);
/// They agree in bounds, metrics and owner. The rest, such as `behavior`, is the user's to tune.
bool scales_alike(const Object& live, const Json& wanted);

/// What the admission webhook denies it with; empty if it is allowed.
std::string objection_to(const Runtime& runtime);

}  // namespace troupe::modelmesh
