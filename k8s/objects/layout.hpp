#pragma once

// What a declaration says, as plain tables. Templates only fill them in; the code that reads them is compiled
// once. Nothing here is for users: see codec.hpp.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/base/json_view.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe::detail {

using Reader = void (*)(JsonView json, void* target);
using Writer = void (*)(std::string& out, const void* source);

/// What has been declared about a field, a struct or the items of a list.
struct Declared {
  std::string name;
  bool required = false;
  bool omit_zero = false;
  /// OpenAPI keywords, with their values as JSON text.
  std::vector<std::pair<std::string, std::string>> keywords;
  /// CEL expressions, with their messages.
  std::vector<std::pair<std::string, std::string>> rules;
  std::vector<Declared> items;  ///< At most one.

  void set(std::string_view keyword, std::string json);
  void set_string(std::string_view keyword, std::string_view value);
  void set_number(std::string_view keyword, double value);
};

struct Field {
  std::size_t offset;
  Reader read;
  Writer write;
  bool keep_empty;
  Declared declared;
};

struct Layout {
  const Kind* kind = nullptr;
  std::vector<Field> fields;
  Declared declared;
  std::vector<std::string> list_keys;

  void add(std::string_view member_name, std::size_t offset, Reader read, Writer write, bool keep_empty);
  /// Throws Error for a member that TROUPE_FIELDS leaves out.
  Declared& field_at(std::size_t offset);
};

struct Enumerator {
  std::int64_t value;
  std::string name;
};

template <class T, class Member>
std::size_t offset_in(const T& object, const Member& member) {
  return static_cast<std::size_t>(reinterpret_cast<const char*>(&member) -
                                  reinterpret_cast<const char*>(&object));
}

/// Runs `read` unless the value is absent or null, and words any failure as an Error with its path.
void read_root(JsonView json, void* target, Reader read);
void read_struct(JsonView json, void* object, const Layout& layout);
void read_list(JsonView json, void* list, Reader append);
void read_map(JsonView json, void* map, void (*insert)(std::string key, JsonView value, void* map));
std::int64_t read_signed(JsonView json, std::int64_t least, std::int64_t most);
std::uint64_t read_unsigned(JsonView json, std::uint64_t most);
std::int64_t read_enum(JsonView json, std::span<const Enumerator> enumerators);

void write_struct(std::string& out, const void* object, const Layout& layout);
/// Ends a list or map whose entries were each followed by a comma.
void close_with(std::string& out, char bracket);
std::string_view name_of(std::int64_t value, std::span<const Enumerator> enumerators);
Enumerator make_enumerator(std::int64_t value, std::string_view identifier);

}  // namespace troupe::detail
