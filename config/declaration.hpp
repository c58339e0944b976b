// Internal to config/: what was declared, and the sources that offer values for it.
#pragma once

#include <list>
#include <span>

#include <troupe/base/error.hpp>
#include <troupe/config/settings.hpp>

namespace troupe::detail {

enum class Rank : std::uint8_t { own_file, config_file, variable, flag };

/// What one source says.
struct Offer {
  Rank rank;
  std::string origin;              ///< "--workers", "NEXUS__WORKERS" or "app.yaml: workers".
  std::vector<std::string> texts;  ///< One, unless the setting is a list.
};

struct Declaration {
  std::string name;
  SettingTarget target;  ///< Null if the setting is adopted.
  std::string help;
  std::string default_text;
  std::vector<std::string> flags;
  std::vector<std::string> variables;
  std::vector<std::string> choices;
  std::vector<std::function<void(const std::string&)>> rules;
  std::function<std::string(const std::string&)> adopt;
  bool hidden = false;

  std::optional<Offer> best;
  Setting handle{*this};

  template <class T>
  bool holds() const {
    return std::holds_alternative<T*>(target);
  }
  bool is_list() const { return holds<std::vector<std::string>>(); }
  /// Flags and variables write a list with commas.
  std::vector<std::string> texts_of(std::string_view value) const;
  /// Keeps it unless a higher rank has spoken. Among equals the last wins, but a list's flags add up.
  void offer(Offer next);
  /// Converts and checks `best`, and sets the target.
  void apply() const;
};

struct Section {
  std::string name;  ///< Empty for the root.
  std::list<Declaration> declarations;
  std::string environment_prefix;
  std::function<std::filesystem::path(const StringMap&)> own_file;
  std::string config_file;  ///< The value of --config, in the root.

  Declaration* find(std::string_view setting);
  /// Highest rank first.
  std::vector<std::string> variables_of(const Declaration& declaration) const;
};

/// The root, then its sections.
using Sections = std::span<Section* const>;

/// Line breaks in either part become spaces.
Error usage_error(std::string_view origin, std::string_view cause);
std::string to_setting_text(const SettingTarget& target);

/// Returns the text for --help or --version, if one of them is given.
std::optional<std::string> read_flags(Sections sections, const Invocation& invocation);
void read_config_file(Sections sections, const std::filesystem::path& path);
void read_own_file(Section& section, const StringMap& environment);

}  // namespace troupe::detail
