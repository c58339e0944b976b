#include <algorithm>
#include <map>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <troupe/config/declaration.hpp>

namespace troupe::detail {
namespace {

/// One spelling, and all that it sets.
struct Flag {
  std::vector<Declaration*> settings;
  std::vector<std::string> qualified_names;
  bool of_root = false;

  bool ambiguous() const { return !of_root && settings.size() > 1; }
};
using Flags = std::map<std::string, Flag, std::less<>>;

Flags index_flags(Sections sections) {
  Flags flags;
  for (auto* const section : sections) {
    for (auto& setting : section->declarations) {
      for (const auto& name : setting.flags) {
        auto& flag = flags[name];
        flag.settings.push_back(&setting);
        if (section->name.empty()) {
          flag.of_root = true;
        } else {
          flag.qualified_names.push_back("--" + section->name + '.' + name);
          flags[section->name + '.' + name].settings.push_back(&setting);
        }
      }
    }
  }
  return flags;
}

std::string placeholder(const Declaration& setting) {
  if (!setting.choices.empty()) return fmt::to_string(fmt::join(setting.choices, "|"));
  if (setting.holds<bool>()) return "";
  if (setting.holds<Duration>()) return "DURATION";
  if (setting.holds<std::string>()) return setting.name == "config" ? "FILE" : "TEXT";
  return setting.is_list() ? "A,B" : "N";
}

std::string help_text(Sections sections, const Flags& flags, const Invocation& invocation) {
  CLI::App app(invocation.description, invocation.program);
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", invocation.version, "Print the version");
  app.get_formatter()->column_width(44);
  for (const auto* const section : sections) {
    for (const auto& setting : section->declarations) {
      if (setting.hidden) continue;
      std::vector<std::string> names;
      for (const auto& name : setting.flags) {
        const bool shared = !section->name.empty() && flags.at(name).settings.size() > 1;
        const auto spelling = (shared ? section->name + '.' : "") + name;
        names.push_back((spelling.size() == 1 ? "-" : "--") + spelling);
      }
      auto help = setting.help;
      if (!setting.default_text.empty()) help += fmt::format(" (default {})", setting.default_text);
      for (const auto& variable : section->variables_of(setting)) help += fmt::format(" [${}]", variable);
      app.add_option(fmt::to_string(fmt::join(names, ",")), CLI::callback_t(), help)
          ->type_name(placeholder(setting))
          ->group(section->name.empty() ? "Options" : "Options of " + section->name);
    }
  }
  return app.help();
}

/// Rewrites Go's spellings (`-flag`, a bare bool, `--flag=` for an empty value) as pairs of `--flag` and a
/// value, the one form that CLI11 reads as Go does. Stops at --help or --version and returns that alone.
std::vector<std::string> canonical(const std::vector<std::string>& arguments, const Flags& flags) {
  std::vector<std::string> words;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string_view argument = *next++;
    if (argument == "--" && next == arguments.end()) break;
    if (argument.size() < 2 || argument[0] != '-') {
      const bool meant_as_value = argument == "true" || argument == "false";
      throw usage_error(argument, meant_as_value
                                      ? "unexpected argument; write --FLAG=" + std::string(argument)
                                      : "unexpected argument");
    }
    const auto equals = argument.find('=');
    const auto typed = argument.substr(0, equals);
    const std::string name(typed.substr(typed.starts_with("--") ? 2 : 1));
    if (name == "h" || name == "help") return {"--help"};
    if (name == "version") return {"--version"};
    const auto found = flags.find(name);
    if (found == flags.end()) throw usage_error(typed, "unknown flag; see --help");
    const auto& flag = found->second;
    if (flag.ambiguous()) {
      throw usage_error(typed, fmt::format("ambiguous; write {}", fmt::join(flag.qualified_names, " or ")));
    }
    words.push_back("--" + name);
    if (equals != std::string_view::npos) {
      words.emplace_back(argument.substr(equals + 1));
    } else if (flag.settings.front()->holds<bool>()) {
      words.emplace_back("true");
    } else if (next != arguments.end()) {
      words.push_back(*next++);
    } else {
      throw usage_error(typed, "needs a value");
    }
  }
  return words;
}

}  // namespace

std::optional<std::string> read_flags(Sections sections, const Invocation& invocation) {
  const auto flags = index_flags(sections);
  auto words = canonical(invocation.arguments, flags);
  if (words.size() == 1) {
    return words.front() == "--help" ? help_text(sections, flags, invocation) : invocation.version + '\n';
  }

  CLI::App app;
  for (const auto& [name, flag] : flags) {
    const auto origin = "--" + name;
    const auto on_value = [origin, &flag](const CLI::results_t& values) {
      for (auto* const setting : flag.settings) {
        setting->offer({Rank::flag, origin, setting->texts_of(values.back())});
      }
      return true;
    };
    app.add_option(origin, on_value)->trigger_on_parse();
  }
  // CLI11 takes its arguments last first.
  std::ranges::reverse(words);
  app.parse(words);
  return std::nullopt;
}

}  // namespace troupe::detail
