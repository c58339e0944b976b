// Kubeconfig text. It is only parsed: nothing here opens a file, runs a plugin or connects.

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {
namespace {

Result<ClusterConfig> parse(std::string_view text, bool trusted = true) {
  return result_of([&] { return parse_kubeconfig(text, {.file = "/nowhere/config", .trusted = trusted}); });
}

void plant(Json& value, const std::string& marker) {
  if (!value.is_structured()) return;
  for (const char* key : {"token", "password", "client-key-data", "server", "proxy-url"}) {
    if (member(value, key).is_string()) value[key].get_ref<std::string&>() += marker;
  }
  for (Json& inner : value) plant(inner, marker);
}

void check_untrusted(std::string_view input, const Result<ClusterConfig>& trusted) {
  const auto config = parse(input, /*trusted=*/false);
  if (!config) return;
  require(same_outcome(config, trusted), "distrust only refuses");
  require(!config->exec && config->token_file.empty() && config->ca_file.empty() &&
              config->certificate_file.empty() && config->key_file.empty(),
          "an untrusted kubeconfig names no program and no file");
}

}  // namespace

void check_input(std::string_view input) {
  const auto config = parse(input);
  require(config || !std::string_view(config.error().what()).contains('\n'), "an error is one line");
  auto tree = result_of([&] { return parse_yaml(input); });
  if (!tree) return require(!config, "what is not YAML is refused");

  check_untrusted(input, config);
  const auto json = to_text(*tree);
  if (parse_json(json) == *tree) require(same_outcome(config, parse(json)), "the JSON form means the same");

  // Made of the input, so that the fuzzer cannot learn it and put it in a name.
  const auto marker = "marker" + std::to_string(std::hash<std::string_view>()(input));
  plant(*tree, marker);
  const auto marked = parse(to_text(*tree));
  require(marked || !std::string_view(marked.error().what()).contains(marker),
          "no error quotes a credential");
}

}  // namespace troupe::fuzz
