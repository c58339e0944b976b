#include <algorithm>
#include <fstream>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/embedded.hpp>

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;

// Leaves room for the plural in a DNS label.
constexpr std::size_t max_name_bytes = 50;

/// "my-app" is "MyApp".
std::string kind_of(std::string_view name) {
  std::string kind;
  for (const auto word : split(name, '-')) {
    if (!word.empty()) kind += static_cast<char>(std::toupper(word.front())) + std::string(word.substr(1));
  }
  return kind;
}

void check_name(const std::string& name) {
  if (!is_dns_label(name) || std::isalpha(name.front()) == 0 || name.size() > max_name_bytes) {
    throw Error(ErrorKind::usage,
                fmt::format("{:?} cannot name a project: use up to {} lower-case letters, digits and "
                            "hyphens, beginning with a letter",
                            name, max_name_bytes));
  }
  // CMake keeps these for itself.
  if (std::set<std::string>{"all", "clean", "help", "install", "package", "test", "troupe"}.contains(name))
    throw Error(ErrorKind::usage, fmt::format("{:?} cannot name a CMake target", name));
}

void write_file(const fs::path& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text).flush()) throw Error("cannot write " + path.string());
}

}  // namespace

int new_command(std::vector<std::string> arguments) {
  if (std::ranges::any_of(arguments, asks_for_help)) {
    fmt::print(
        "Usage: troupe new NAME\n\nWrites an operator project into the new folder NAME: a kind, a reconciler "
        "and a test.\n");
    return 0;
  }
  if (arguments.size() != 1) throw Error(ErrorKind::usage, "new takes one name, such as my-app");
  const auto& name = arguments.front();
  check_name(name);
  std::error_code problem;
  if (!fs::create_directory(name, problem))
    throw Error(fmt::format("cannot create {}: {}", name, problem ? problem.message() : "it exists"));

  const std::map<std::string, std::string_view> files{
      {name + ".hpp", starter_header},   {"main.cpp", starter_main},      {name + "_test.cpp", starter_test},
      {"CMakeLists.txt", starter_cmake}, {"sample.yaml", starter_sample}, {"README.md", starter_readme},
      {".gitignore", "/build/\n"}};
  for (const auto& [file, content] : files) {
    std::string text(content);
    boost::replace_all(text, "starter", name);
    boost::replace_all(text, "Starter", kind_of(name));
    write_file(fs::path(name) / file, text);
  }
  fmt::print(
      "Wrote {0}/, with the kind {1}. Next:\n\n  cd {0}\n  cmake -B build && cmake --build build\n  "
      "build/{0}_test\n",
      name, kind_of(name));
  return 0;
}

}  // namespace troupe::cli
