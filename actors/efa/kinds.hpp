#pragma once

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/crd.hpp>

namespace troupe::efa {

inline const Kind module_kind{"kmm.sigs.x-k8s.io/v1beta1", "Module"};
inline const Kind scc_kind{"security.openshift.io/v1", "SecurityContextConstraints"};
inline const Kind openshift_rule_kind{"nfd.openshift.io/v1alpha1", "NodeFeatureRule"};
inline const Kind community_rule_kind{"nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule"};

inline const std::string owner_label = "ocp-efa-operator.fms.io";
inline const std::string module_label = "modName";
inline const std::string finalizer = owner_label + "/finalizer";
inline const std::string applied_spec_annotation = owner_label + "/applied-spec";

/// The two kinds have the same fields, under names of their own.
struct Spec {
  std::string kmm_namespace;
  std::string version;
  std::string service_account;
  std::string image;
  std::optional<bool> open_shift;
  StringMap node_selector;
  std::vector<std::string> image_pull_secrets;
};

struct EfaSpec : Spec {
  static void schema(Schema<EfaSpec>& s);
};
TROUPE_FIELDS(EfaSpec, kmm_namespace, version, service_account, image, open_shift, node_selector,
              image_pull_secrets)

struct GdrdrvSpec : Spec {
  static void schema(Schema<GdrdrvSpec>& s);
};
TROUPE_FIELDS(GdrdrvSpec, kmm_namespace, version, service_account, image, open_shift, node_selector,
              image_pull_secrets)

struct DriverStatus {
  std::string condition;
  std::string description;

  bool operator==(const DriverStatus&) const = default;
  static void schema(Schema<DriverStatus>& s);
};
TROUPE_FIELDS(DriverStatus, condition, description)

struct EfaDriver {
  static inline const Kind kind{"efa.fms.io/v1alpha1", "EfaDriver"};
  Metadata metadata;
  EfaSpec spec;
  DriverStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(EfaDriver, metadata, spec, status)

struct GdrdrvDriver {
  static inline const Kind kind{"efa.fms.io/v1alpha1", "GdrdrvDriver"};
  Metadata metadata;
  GdrdrvSpec spec;
  DriverStatus status;

  static void crd(CrdOptions& c) { EfaDriver::crd(c); }
};
TROUPE_FIELDS(GdrdrvDriver, metadata, spec, status)

}  // namespace troupe::efa
