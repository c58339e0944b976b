#include <algorithm>

#include <fmt/core.h>

#include <troupe/base/error.hpp>
#include <troupe/base/json.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/layout.hpp>

namespace troupe::detail {
namespace {

constexpr std::size_t typical_object_bytes = 1000;

/// Gathers its path on the way out, so that a read that succeeds keeps none.
struct ReadFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
  std::string path;
};

/// Rethrows the exception being handled, with `step` at the start of its path.
[[noreturn]] void fail_within(const std::string& step) {
  try {
    throw;
  } catch (ReadFailure& failure) {
    failure.path.insert(0, step);
    throw;
  } catch (const std::exception& error) {
    ReadFailure failure(error.what());
    failure.path = step;
    throw ReadFailure(failure);
  }
}

std::string camel_case(std::string_view member_name) {
  std::string name;
  bool starts_word = false;
  for (const char letter : member_name) {
    if (letter != '_')
      name += starts_word && letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    starts_word = letter == '_';
  }
  return name;
}

const Field* find_field(const Layout& layout, JsonView name) {
  const auto raw = name.raw_string();
  for (const Field& field : layout.fields) {
    if (field.declared.name == raw) return &field;
  }
  if (!raw.contains('\\')) return nullptr;
  const auto found =
      std::ranges::find_if(layout.fields, [&](const Field& field) { return name.is(field.declared.name); });
  return found == layout.fields.end() ? nullptr : &*found;
}

bool is_left_out(const Field& field, std::string_view json) {
  if (json == "null") return true;
  if (field.declared.required) return false;
  if (field.declared.omit_zero && (json == "0" || json == "false")) return true;
  return !field.keep_empty && JsonView(json).empty();
}

}  // namespace

void Declared::set(std::string_view keyword, std::string json) {
  keywords.emplace_back(keyword, std::move(json));
}

void Declared::set_string(std::string_view keyword, std::string_view value) {
  append_json_string(keywords.emplace_back(keyword, "").second, value);
}

void Declared::set_number(std::string_view keyword, double value) { set(keyword, fmt::format("{}", value)); }

void Layout::add(std::string_view member_name, std::size_t offset, Reader read, Writer write,
                 bool keep_empty) {
  fields.push_back({.offset = offset,
                    .read = read,
                    .write = write,
                    .keep_empty = keep_empty,
                    .declared = {.name = camel_case(member_name)}});
}

Declared& Layout::field_at(std::size_t offset) {
  const auto found = std::ranges::find(fields, offset, &Field::offset);
  if (found == fields.end()) throw Error("schema() names a member that TROUPE_FIELDS does not list");
  return found->declared;
}

void read_root(JsonView json, void* target, Reader read) {
  if (!json) return;
  try {
    read(json, target);
  } catch (const ReadFailure& failure) {
    throw Error(
        fmt::format("{}: {}", failure.path.substr(failure.path.starts_with('.') ? 1 : 0), failure.what()));
  }
}

void read_struct(JsonView json, void* object, const Layout& layout) {
  if (!json.is_object()) throw Error("expected an object");
  for (const auto& [name, value] : json.members()) {
    const Field* field = value ? find_field(layout, name) : nullptr;
    if (field == nullptr) continue;
    try {
      field->read(value, static_cast<char*>(object) + field->offset);
    } catch (...) {
      fail_within("." + field->declared.name);
    }
  }
}

void read_list(JsonView json, void* list, Reader append) {
  if (!json.is_array()) throw Error("expected a list");
  std::size_t index = 0;
  for (const JsonView element : json.elements()) {
    try {
      append(element, list);
    } catch (...) {
      fail_within(fmt::format("[{}]", index));
    }
    ++index;
  }
}

void read_map(JsonView json, void* map, void (*insert)(std::string key, JsonView value, void* map)) {
  if (!json.is_object()) throw Error("expected an object");
  for (const auto& [key, value] : json.members()) {
    if (!value) continue;
    try {
      insert(key.string(), value, map);
    } catch (...) {
      fail_within(fmt::format("[{}]", truncate_utf8(key.raw_string(), 320)));
    }
  }
}

std::int64_t read_signed(JsonView json, std::int64_t least, std::int64_t most) {
  const auto value = json.integer();
  if (!value) throw Error("expected an integer");
  if (*value < least || *value > most)
    throw Error(fmt::format("expected an integer from {} to {}", least, most));
  return *value;
}

std::uint64_t read_unsigned(JsonView json, std::uint64_t most) {
  auto value = parse_number<std::uint64_t>(json.text());
  if (!value) {
    if (const auto integer = json.integer().value_or(-1); integer >= 0)
      value = static_cast<std::uint64_t>(integer);
  }
  if (!value || *value > most) throw Error(fmt::format("expected an integer from 0 to {}", most));
  return *value;
}

std::int64_t read_enum(JsonView json, std::span<const Enumerator> enumerators) {
  for (const auto& [value, name] : enumerators) {
    if (json.is(name)) return value;
  }
  std::string names;
  for (const auto& enumerator : enumerators) {
    if (!names.empty()) names += ", ";
    append_json_string(names, enumerator.name);
  }
  throw Error("expected one of " + names);
}

void write_struct(std::string& out, const void* object, const Layout& layout) {
  out += '{';
  if (layout.kind != nullptr) {
    if (out.size() == 1) out.reserve(typical_object_bytes);
    out += "\"apiVersion\":";
    append_json_string(out, layout.kind->api_version);
    out += ",\"kind\":";
    append_json_string(out, layout.kind->name);
    out += ',';
  }
  for (const Field& field : layout.fields) {
    // Writing and taking back needs no second walk to learn whether a nested struct is empty.
    const auto field_start = out.size();
    append_json_string(out, field.declared.name);
    out += ':';
    const auto value_start = out.size();
    field.write(out, static_cast<const char*>(object) + field.offset);
    if (is_left_out(field, std::string_view(out).substr(value_start))) {
      out.resize(field_start);
    } else {
      out += ',';
    }
  }
  close_with(out, '}');
}

void close_with(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

std::string_view name_of(std::int64_t value, std::span<const Enumerator> enumerators) {
  const auto found = std::ranges::find(enumerators, value, &Enumerator::value);
  if (found == enumerators.end()) throw Error(fmt::format("TROUPE_ENUM does not list the value {}", value));
  return found->name;
}

Enumerator make_enumerator(std::int64_t value, std::string_view identifier) {
  if (identifier.ends_with('_')) identifier.remove_suffix(1);
  return {.value = value, .name = std::string(identifier)};
}

}  // namespace troupe::detail
