// nlohmann's patch() is not used: it asserts on a path below a scalar, and bounds neither copies nor depth.
#include <algorithm>

#include <troupe/base/parse_number.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/sim/fields/patch.hpp>
#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

constexpr std::size_t max_operations = 10'000;
constexpr std::size_t max_copied_bytes = std::size_t{3} << 20U;

Refusal rejected() {
  return {422, "Invalid", "the server rejected our request due to an error in our request"};
}

std::size_t depth_of(const Json& value) {
  if (!value.is_structured()) return 0;
  std::size_t deepest = 0;
  for (const Json& inner : value) deepest = std::max(deepest, depth_of(inner));
  return deepest + 1;
}

std::string unescape(std::string_view token) {
  std::string name;
  for (std::size_t i = 0; i < token.size(); ++i) {
    const bool escaped = token.substr(i, 2) == "~0" || token.substr(i, 2) == "~1";
    name += escaped ? "~/"[token[++i] - '0'] : token[i];
  }
  return name;
}

// The place that a pointer names: a member or an element of an existing container.
class Slot {
 public:
  Slot(Json& root, const std::string& pointer) : parent_(&root) {
    const auto tokens = split(pointer, '/');
    if (tokens.size() < 2) throw rejected();
    depth_ = tokens.size() - 1;
    for (std::size_t i = 1; i < tokens.size(); ++i) {
      if (i > 1) parent_ = &value();
      if (!parent_->is_structured()) throw rejected();
      name_ = unescape(tokens[i]);
    }
  }

  bool is_absent_member() const { return parent_->is_object() && !parent_->contains(name_); }

  Json& value() const {
    if (is_absent_member()) throw rejected();
    return parent_->is_object() ? (*parent_)[name_] : (*parent_)[index(parent_->size())];
  }

  Json take() const {
    Json taken = std::move(value());
    if (parent_->is_object()) {
      parent_->erase(name_);
    } else {
      parent_->erase(index(parent_->size()));
    }
    return taken;
  }

  void add(Json value) const {
    if (depth_ + depth_of(value) > max_json_depth) throw rejected();
    if (parent_->is_object()) {
      (*parent_)[name_] = std::move(value);
      return;
    }
    auto& array = parent_->get_ref<Json::array_t&>();
    const std::size_t position = name_ == "-" ? array.size() : index(array.size() + 1);
    array.insert(array.begin() + static_cast<std::ptrdiff_t>(position), std::move(value));
  }

 private:
  // The server's library counts a negative index from the end.
  std::size_t index(std::size_t count) const {
    auto number = parse_number<std::int64_t>(name_);
    if (number && *number < 0) *number += static_cast<std::int64_t>(count);
    if (!number || *number < 0 || std::cmp_greater_equal(*number, count)) throw rejected();
    return static_cast<std::size_t>(*number);
  }

  Json* parent_;
  std::string name_;
  std::size_t depth_ = 0;
};

void apply_operation(Json& target, const Json& operation, std::size_t& copied_bytes) {
  const std::string& op = text_at(operation, "op");
  const std::string& path = text_at(operation, "path");
  const Json& value = at(operation, "value");
  if (op == "add") {
    Slot(target, path).add(value);
  } else if (op == "remove") {
    Slot(target, path).take();
  } else if (op == "replace" && at(operation, "path") == "") {
    target = value;
  } else if (op == "replace") {
    const Slot slot(target, path);
    if (!slot.is_absent_member()) slot.take();
    slot.add(value);
  } else if (op == "move") {
    Json moved = Slot(target, text_at(operation, "from")).take();
    Slot(target, path).add(std::move(moved));
  } else if (op == "copy") {
    Json copy = Slot(target, text_at(operation, "from")).value();
    copied_bytes += to_text(copy).size();
    if (copied_bytes > max_copied_bytes) throw rejected();
    Slot(target, path).add(std::move(copy));
  } else if (op == "test") {
    const Slot slot(target, path);
    if (slot.is_absent_member() ? !value.is_null() : slot.value() != value) throw rejected();
  } else {
    throw rejected();
  }
}

}  // namespace

void apply_json_patch(Json& target, const Json& patch) {
  if (!patch.is_array() || !std::ranges::all_of(elements(patch), &Json::is_object)) {
    throw bad_request("a JSON patch must be an array of objects");
  }
  if (patch.size() > max_operations) {
    throw Refusal(413, "RequestEntityTooLarge",
                  "Request entity too large: The allowed maximum operations in a JSON patch is 10000, got " +
                      std::to_string(patch.size()));
  }
  std::size_t copied_bytes = 0;
  for (const Json& operation : patch) apply_operation(target, operation, copied_bytes);
}

}  // namespace troupe::sim
