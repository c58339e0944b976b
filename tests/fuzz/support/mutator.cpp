// Few changes of bytes leave JSON valid, so half of the changes to a line of JSON are made to its tree.

#include <cstdint>
#include <random>
#include <vector>

#include <troupe/base/text.hpp>

#include "tests/fuzz/support/fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace troupe::fuzz {
namespace {

std::string mutated(std::string text) {
  const auto size = text.size();
  text.resize(size + 32);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

void collect(Json& value, std::vector<Json*>& nodes) {
  nodes.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& inner : value) collect(inner, nodes);
}

class TreeMutator {
 public:
  explicit TreeMutator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  void mutate(Json& tree) {
    static const Json odd_values =
        Json::parse(R"([null, true, false, 0, -1, 1, 0.5, 2147483648, "", [], {}])");
    std::vector<Json*> nodes;
    collect(tree, nodes);
    Json& node = *nodes[below(nodes.size())];
    Json other = below(2) == 0 ? *nodes[below(nodes.size())] : odd_values[below(odd_values.size())];
    if (&node != &tree && below(3) == 0) {
      node = std::move(other);
    } else if (node.is_structured()) {
      mutate_container(node, std::move(other));
    } else if (node.is_string()) {
      node = mutated(node.get<std::string>());
    } else if (Json scalar = Json::parse(mutated(node.dump()), nullptr, false); !scalar.is_discarded()) {
      node = std::move(scalar);
    }
  }

 private:
  /// Removes an entry, or adds one that is `other` or a neighbour's twin.
  void mutate_container(Json& container, Json other) {
    std::string name;
    if (!container.empty()) {
      const auto entry = std::next(container.begin(), static_cast<std::ptrdiff_t>(below(container.size())));
      const auto choice = below(3);
      if (choice == 0) {
        container.erase(entry);
        return;
      }
      if (choice == 1) other = *entry;
      if (container.is_object()) name = entry.key();
    }
    if (container.is_object()) {
      container[mutated(below(2) == 0 ? name : "")] = std::move(other);
    } else {
      container.insert(container.begin() + static_cast<std::ptrdiff_t>(below(container.size() + 1)), other);
    }
  }

  std::mt19937 random_;
};

std::optional<std::string> with_a_tree_mutated(std::string_view input, unsigned seed) {
  TreeMutator mutator(seed);
  if (input.empty() || mutator.below(2) == 0) return std::nullopt;
  const auto lines = split(input, '\n');
  const auto line = lines[mutator.below(lines.size())];
  auto tree = line.starts_with('{') || line.starts_with('[') ? reference_json(line) : std::nullopt;
  if (!tree) return std::nullopt;
  mutator.mutate(*tree);
  return std::string(input).replace(line.begin() - input.begin(), line.size(),
                                    tree->dump(-1, ' ', false, Json::error_handler_t::ignore));
}

}  // namespace
}  // namespace troupe::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  auto* text = reinterpret_cast<char*>(data);
  const auto changed = troupe::fuzz::with_a_tree_mutated({text, size}, seed);
  if (!changed || changed->size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  return changed->copy(text, max_size);
}
