// The path that every object takes: checking, JsonView, Trim, Object and the typed codec.

#include <troupe/base/go_json.hpp>
#include <troupe/k8s/client/trim.hpp>

#include "tests/fuzz/support/fuzz.hpp"
#include "tests/k8s/objects/gadget.hpp"

namespace troupe::fuzz {
namespace {

using gadgets::Gadget;

/// For text of any sort: the views stay inside it, and AddressSanitizer sees that the reads do.
void read_all(JsonView view, std::string_view whole, int depth = 0) {
  const auto text = view.text();
  require(text.empty() || (text.begin() >= whole.begin() && text.end() <= whole.end()),
          "a view lies within the text");
  std::ignore = std::tuple(view.is(view.string()), view.integer(), view.boolean(), view["name"],
                           view == JsonView(whole));
  if (depth == 8) return;
  for (const auto element : view.elements()) read_all(element, whole, depth + 1);
  for (const auto& [name, value] : view.members()) {
    read_all(name, whole, 8);
    read_all(value, whole, depth + 1);
  }
}

Json tree_of(JsonView view) {
  using enum JsonView::Type;
  Json tree = view.is_array() ? Json::array() : Json::object();
  switch (view.type()) {
    case absent: require(false, "no entry is absent"); break;
    case null: return nullptr;
    case boolean: return view.boolean().value();
    case number: return view.integer() ? Json(*view.integer()) : Json(view.number().value());
    case string: require(view.is(view.string()), "a string is its own value"); return view.string();
    case array:
      for (const auto element : view.elements()) tree.push_back(tree_of(element));
      break;
    case object:
      for (const auto& [name, value] : view.members()) {
        require(view[name.string()].text().data() == value.text().data(), "a member is found by its name");
        tree[name.string()] = tree_of(value);
      }
  }
  return tree;
}

void check_view(JsonView view, const Json& tree) {
  require(tree_of(view) == tree, "a view reads what nlohmann/json reads");
  require(view == JsonView(tree.dump(-1, ' ', /*ensure_ascii=*/true)), "a view equals its other spelling");
  require(Json::parse(to_text(tree)) == tree, "to_text reads back");
  require(Json::parse(go_json(view.text())) == tree, "go_json keeps the value");
  if (!tree.is_array() || tree.size() < 2) return;
  auto element = view.elements().begin();
  const auto first = *element;
  require((first == *++element) == (tree[0] == tree[1]), "views are equal when their trees are");
}

/// `tree` is what `object` holds, if that is beyond doubt.
void check_trim(JsonView object, const std::optional<Json>& tree) {
  static const Trim whole(Gadget::kind);
  static const Trim projecting(Gadget::kind, {"metadata.labels", "spec.range.low"}, {"troupe"});
  static const Trim managing(Gadget::kind, {}, {"troupe"});
  for (const Trim* trim : {&whole, &projecting, &managing}) {
    const auto kept = result_of([&] { return trim->keep(object); });
    require(!kept || Json::accept(kept->view().text()), "what is kept is valid JSON");
    if (!tree) continue;
    const auto name = string_in(member(member(*tree, "metadata"), "name"));
    require(kept.has_value() == !name.empty(), "an object is kept if it has a name");
    if (!kept) continue;
    require(JsonView('"' + std::string(kept->name()) + '"').is(name), "an object keeps its name");
    if (trim != &whole) continue;
    Json expected = *tree;
    expected["metadata"].erase("managedFields");
    expected.update({{"apiVersion", Gadget::kind.api_version}, {"kind", Gadget::kind.name}});
    require(!kept->partial() && kept->tree() == expected, "all but managedFields is kept");
  }
}

Result<Json> rewritten(std::string_view text) {
  const auto gadget = result_of([&] { return decode<Gadget>(JsonView(text)); });
  if (!gadget) return std::unexpected(gadget.error());
  return Json::parse(encode(*gadget));
}

void check_codec(JsonView view, const std::optional<Json>& tree) {
  const auto written = rewritten(view.text());
  // A quantity keeps the digits and the notation of its number, which a tree does not.
  if (tree && !member(member(*tree, "spec"), "memory").is_number_float()) {
    require(same_outcome(written, rewritten(tree->dump())),
            "the order of members and the spelling of strings make no difference");
  }
  if (!written) return;
  const auto text = to_text(*written);
  // An offset can carry a time out of the years that RFC 3339 can write.
  if (text.contains("\"10000-") || text.contains("\"-001-")) return;
  require(same_outcome(written, rewritten(text)), "a struct reads back");
}

}  // namespace

void check_input(std::string_view input) {
  read_all(JsonView(input), input);
  const auto compact = result_of([&] { return minify_json(input); });
  const auto tree = reference_json(input);
  require(compact ? Json::accept(input) : !tree, "text is taken if nlohmann/json takes it");
  if (!compact) return check_trim(JsonView(input), std::nullopt);
  const JsonView view(*compact);
  if (tree) check_view(view, *tree);
  check_trim(view, tree);
  check_codec(view, tree);
}

}  // namespace troupe::fuzz
