#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>

namespace troupe::optimize {

/// A remote Experiments API. Holds credentials: never log it.
struct RemoteOptions {
  std::string base_url;  ///< Ends in a slash.
  std::string token_url;
  std::string client_id;  ///< Empty for no authorisation.
  std::string client_secret;
  std::string audience;
};

struct DatadogOptions {
  std::string host;
  std::string api_key;
  std::string application_key;
};

struct NewRelicOptions {
  std::string url;
  std::string api_key;
  std::string account_id;
};

struct SetupImage {
  std::string name = "thestormforge/setuptools:2.1.7";
  std::string pull_policy;
};

/// As made here, it names no hosted service: only options_from() knows their addresses.
struct Options {
  /// If unset, the embedded optimiser suggests the trials.
  std::optional<RemoteOptions> remote;
  Duration trial_creation_interval = 1s;
  SetupImage setup_image;
  DatadogOptions datadog;
  NewRelicOptions new_relic;
  /// Of labels and annotations that any `namespaceTemplate` may set, whatever they switch on.
  std::vector<std::string> namespace_keys;
  /// Those that are watched; none for all.
  std::vector<std::string> namespaces;

  bool watches(std::string_view ns) const;
};

/// Reads the original's variables. Throws ErrorKind::usage.
Options options_from(const StringMap& environment);

}  // namespace troupe::optimize
