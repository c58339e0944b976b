#include <algorithm>

#include <troupe/actors/efa/efa.hpp>
#include <troupe/actors/efa/settings.hpp>
#include <troupe/runtime/setting_checks.hpp>

namespace troupe::efa {
namespace {

bool consists_of(std::string_view text, std::string_view alphabet) {
  return !text.empty() && text.find_first_not_of(alphabet) == std::string_view::npos;
}

// Node Feature Discovery compares them as text, so another spelling would match nothing.
void check_pci_id(const std::string& id) {
  if (id.size() != 4 || !consists_of(id, "0123456789abcdef"))
    throw Error("a PCI device id is four lower-case hexadecimal digits, such as efa1");
}

void check_image_prefix(const std::string& prefix) {
  const bool has_plain_letters = consists_of(to_lower(prefix), "abcdefghijklmnopqrstuvwxyz0123456789._-:/[]");
  if (!has_plain_letters || prefix.starts_with('/') || prefix.contains("//"))
    throw Error("expected a registry and a path, such as registry.example.com/drivers");
}

/// zap's levels are debug, info, error and panic, or a number for more detail than info.
std::string log_level(const std::string& zap_level) {
  const auto level = to_lower(zap_level);
  if (consists_of(level, "0123456789")) return consists_of(level, "0") ? "info" : "debug";
  return level == "panic" ? "error" : level;
}

std::string log_format(const std::string& zap_encoder) {
  const auto encoder = to_lower(zap_encoder);
  return encoder == "console" ? "text" : encoder;
}

}  // namespace

Configuration::Configuration(Settings& root) {
  auto& settings = root.section("efa");
  settings
      .add("operator-namespace", options_.operator_namespace,
           "Where the device plugins and the NodeFeatureRule go")
      .variable("OPERATOR_NAMESPACE")
      .check(check_namespace);
  settings.add("efa-pci-ids", options_.pci_ids, "The PCI device ids that a new NodeFeatureRule takes for EFA")
      .check(check_pci_id);
  settings.add("efa-image-prefix", options_.image_prefix, "Where new kernel mappings keep their images")
      .check(check_image_prefix);
  settings.add("efa-exact-image-tags", options_.exact_image_tags,
               "Put the release and the full kernel version in the tags of new kernel mappings");
  settings.adopt("log-level", log_level).flag("zap-log-level");
  settings.adopt("log-format", log_format).flag("zap-encoder");
  settings.add("zap-devel", ignored_switch_, "Ignored").hidden();
  settings.add("zap-stacktrace-level", ignored_text_, "Ignored").hidden();
  settings.add("zap-time-encoding", ignored_text_, "Ignored").hidden();
}

Options Configuration::resolve() const {
  auto options = options_;
  if (options.operator_namespace.empty()) options.operator_namespace = Options().operator_namespace;
  if (options.image_prefix.ends_with('/')) options.image_prefix.pop_back();
  if (options.pci_ids.empty()) throw Error(ErrorKind::usage, "--efa-pci-ids: name at least one id");
  return options;
}

void add_to(Program& program) {
  program.add([&program, configuration = std::make_shared<Configuration>(program.settings())] {
    const auto options = configuration->resolve();
    auto family = make_family(options);
    // Its plugins are there, whichever namespaces the process watches.
    auto& watched = family.options().namespaces = program.options().watch_namespaces;
    std::erase(watched, "");
    if (!watched.empty() && std::ranges::count(watched, options.operator_namespace) == 0)
      watched.push_back(options.operator_namespace);
    return family;
  });
}

}  // namespace troupe::efa
