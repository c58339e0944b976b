// YAML to JSON and back.

#include <troupe/base/yaml.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {

void check_input(std::string_view input) {
  const auto documents = result_of([&] { return parse_yaml_documents(input); });
  if (const auto saved = as_saved_on_windows(input)) {
    require(same_outcome(documents, result_of([&] { return parse_yaml_documents(*saved); })),
            "a BOM and CRLF make no difference");
  }
  if (const auto tree = reference_json(input); tree && tree->is_structured()) {
    require(documents && *documents == std::vector<Json>(1, *tree), "JSON is read as nlohmann/json reads it");
  }
  if (!documents) return;
  for (const Json& document : *documents) {
    // Through text, since `!!binary` may give a string that is not UTF-8.
    const Json value = parse_json(to_text(document));
    require(parse_yaml(to_yaml(value)) == value, "to_yaml reads back");
    // The comment keeps the text from the JSON parser. YAML ends a key in braces after 1024 bytes.
    if (const auto text = to_text(value); text.size() < 1000) {
      require(parse_yaml("#\n" + text) == value, "to_text reads back as YAML");
    }
  }
}

}  // namespace troupe::fuzz
