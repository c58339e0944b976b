#pragma once

#include <troupe/troupe.hpp>

namespace database {

using namespace troupe;

struct Spec {
  std::string image;
  Quantity storage;

  static void schema(Schema<Spec>& s) {
    s.field(&Spec::image).describe("Redis, or a server that takes its flags.").required();
    s.field(&Spec::storage).describe("The size of its volume, which is fixed once it exists.").required();
  }
};
TROUPE_FIELDS(Spec, image, storage)

struct Progress {
  /// Clients have the password from then on, so another must never be made.
  bool password_generated = false;
  std::vector<Condition> conditions;
};
TROUPE_FIELDS(Progress, password_generated, conditions)

struct Database {
  static inline const Kind kind{"example.com/v1", "Database"};
  Metadata metadata;
  Spec spec;
  Progress status;

  static void crd(CrdOptions& crd) {
    crd.columns = {{.name = "Ready", .json_path = ".status.conditions[0].status"},
                   {.name = "Reason", .json_path = ".status.conditions[0].reason"}};
  }
};
TROUPE_FIELDS(Database, metadata, spec, status)

}  // namespace database
