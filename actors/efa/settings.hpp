#pragma once

#include <troupe/actors/efa/options.hpp>
#include <troupe/config/settings.hpp>

namespace troupe::efa {

class Configuration {
 public:
  /// Declares the section "efa". This must last until `root` has been parsed.
  explicit Configuration(Settings& root);
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  /// After parsing. Throws ErrorKind::usage.
  Options resolve() const;

 private:
  Options options_;
  std::string ignored_text_;
  bool ignored_switch_ = false;
};

}  // namespace troupe::efa
