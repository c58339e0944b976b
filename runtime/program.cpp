#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/terminal.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/runtime/file_limit.hpp>
#include <troupe/runtime/program.hpp>
#include <troupe/runtime/rbac.hpp>
#include <troupe/runtime/serve.hpp>
#include <troupe/runtime/signals.hpp>

namespace troupe {
namespace {

void configure_logs(const RunOptions& options) {
  using enum log::Level;
  const std::map<std::string, log::Level> levels{
      {"debug", debug}, {"info", info}, {"warn", warn}, {"error", error}, {"off", off}};
  log::configure(levels.at(options.log_level),
                 options.log_format == "json" ? log::Format::json : log::Format::text);
}

void print_documents(const std::vector<Json>& documents) {
  for (const auto& document : documents) fmt::print("---\n{}", to_yaml(document));
}

}  // namespace

std::string_view version() { return TROUPE_VERSION; }

int report_failure(std::string_view program) {
  const auto error = current_error();
  fmt::print(stderr, "{}: {}\n", program, without_controls(error.what()));
  return error.kind() == ErrorKind::usage ? 2 : 1;
}

Program::Program(std::string name, std::string description, std::string version)
    : invocation_{
          .program = std::move(name), .description = std::move(description), .version = std::move(version)} {
  if (invocation_.version.empty()) invocation_.version = fmt::format("troupe {}", troupe::version());
  options_.declare(settings_);
}

int Program::run(std::vector<std::string> arguments) {
  try {
    const auto command = arguments.empty() ? "" : arguments.front();
    describing_ = command == "crds" || command == "rbac";
    if (describing_) arguments.erase(arguments.begin());
    RbacOptions rbac;
    if (command == "rbac") rbac.declare(settings_);
    invocation_.arguments = std::move(arguments);
    invocation_.environment = process_environment();
    if (const auto text = settings_.parse(invocation_)) {
      fmt::print("{}", *text);
      return 0;
    }
    options_.validate();
    describing_shard_ = rbac.shard;
    if (describing_) options_.log_level = "off";  // Logs share standard output with the YAML.
    configure_logs(options_);
    report_fatal_signals();
    raise_open_file_limit();
    std::vector<Family> families;
    families.reserve(makers_.size());
    for (const auto& make : makers_) families.push_back(make());
    if (families.empty()) throw Error("there is no family to run");
    if (!describing_) return serve(std::move(families), webhooks_, options_, invocation_.environment);

    for (const auto& family : families) {
      if (command == "crds" && !family.options().crds)
        throw Error(fmt::format("{} has no CRDs: set its options().crds", family.name()));
      print_documents(command == "crds" ? family.options().crds() : rbac_for(family, options_, rbac));
    }
    return 0;
  } catch (...) {
    return report_failure(invocation_.program);
  }
}

int run(int argc, char** argv, Family family) {
  Program program(family.name());
  program.add([&family] { return std::move(family); });
  return program.run(argc, argv);
}

}  // namespace troupe
