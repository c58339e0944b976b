// Settings from flags, over environment variables, over the --config file, over a section's own file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>

namespace troupe {
namespace detail {

using SettingTarget =
    std::variant<std::string*, bool*, int*, std::int64_t*, double*, Duration*, std::vector<std::string>*>;
struct Declaration;
struct Section;

}  // namespace detail

struct Invocation {
  std::string program;
  std::string description;
  std::string version;                 ///< --version prints it, with a newline.
  std::vector<std::string> arguments;  ///< Without the program's name.
  StringMap environment;
};

/// Lasts as long as the Settings that made it. Its rules apply to given values, not to the default.
class Setting {
 public:
  explicit Setting(detail::Declaration& declaration) : declaration_(&declaration) {}

  /// A further spelling of the flag, without dashes.
  Setting& flag(std::string name);
  /// A further environment variable, below the one made from the prefix.
  Setting& variable(std::string name);
  Setting& one_of(std::vector<std::string> choices);
  Setting& at_least(double minimum);
  Setting& at_least(Duration minimum);
  /// `rule` gets the text of the value, or of each item of a list, and throws Error with the cause.
  Setting& check(std::function<void(const std::string& text)> rule);
  /// Left out of --help.
  Setting& hidden();

  /// After parse(): whether a flag, a variable or a file set it.
  bool given() const;

 private:
  detail::Declaration* declaration_;
};

class Settings {
 public:
  Settings();
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  ~Settings();

  /// The flag --`name` and the file key `name`. The value of `target` is the default; parse() overwrites it.
  /// T is string, bool, int, int64_t, double, Duration (Go's syntax) or vector<string> (comma lists, repeated
  /// flags or a YAML list).
  template <class T>
  Setting& add(std::string name, T& target, std::string help) {
    return declare(std::move(name), &target, std::move(help));
  }

  /// A family's settings: under `name:` in the --config file, and under their own heading in --help.
  /// A flag that the root has too sets both. --`name`.FLAG sets this section's alone, and is the only
  /// spelling of a flag that several sections have.
  Settings& section(std::string name);

  /// Lets this section's variable, file key and flags set the root's setting `name`, through `convert`.
  /// At equal rank the section wins. The flag that both have is converted only if the root refuses its value.
  Setting& adopt(std::string name, std::function<std::string(const std::string& text)> convert);

  /// With "NEXUS__", NEXUS__PRUNE_LIMIT sets prune-limit. Sections do not inherit it.
  void environment_prefix(std::string prefix);

  /// An optional flat file for this section alone. An empty path or a missing file is none, and its unknown
  /// keys only warn.
  void own_file(std::function<std::filesystem::path(const StringMap& environment)> locate);

  /// After parse(): Setting::given() of this section's setting `name`.
  bool given(std::string_view name) const;

  /// Call it on the root. Returns the text to print for --help or --version, or else sets the targets.
  /// `""` in a file means unset, while an empty flag or variable is an empty value.
  /// Throws ErrorKind::usage with one line that names the flag, the variable, or the file and key.
  std::optional<std::string> parse(const Invocation& invocation);

 private:
  explicit Settings(std::string name);
  Setting& declare(std::string name, detail::SettingTarget target, std::string help);

  std::unique_ptr<detail::Section> section_;
  std::vector<std::unique_ptr<Settings>> sections_;
};

}  // namespace troupe
