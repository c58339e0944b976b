#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/sim/schema/protobuf.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

using Type = Schema::Type;

// Kubernetes' messages hold only varints and length-delimited fields.
struct WireField {
  std::uint64_t tag = 0;
  std::int64_t integer = 0;
  std::string_view bytes;
};

std::uint64_t take_varint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw Error("malformed protobuf: a number has no end");
}

WireField take_field(std::string_view& rest) {
  const std::uint64_t key = take_varint(rest);
  const std::uint64_t number = take_varint(rest);
  if (key % 8 == 0) return {.tag = key / 8, .integer = static_cast<std::int64_t>(number)};
  if (key % 8 != 2 || number > rest.size()) throw Error("malformed protobuf: a bad wire type or length");
  const WireField field{.tag = key / 8, .bytes = rest.substr(0, number)};
  rest.remove_prefix(number);
  return field;
}

WireField find_field(std::string_view message, std::uint64_t tag) {
  while (!message.empty()) {
    if (const WireField field = take_field(message); field.tag == tag) return field;
  }
  return {};
}

Json read_time(std::string_view message) {
  constexpr std::int64_t year_10000 = 253'402'300'800;
  const std::int64_t seconds = find_field(message, 1).integer;
  if (message.empty() || seconds < 0 || seconds >= year_10000) return nullptr;
  return format_micro_time(MicroTime(std::chrono::seconds(seconds)) +
                           std::chrono::microseconds(find_field(message, 2).integer / 1000));
}

void read_message(std::string_view message, const Schema& schema, const std::string& tag_prefix,
                  Json& object);

Json read_value(const WireField& field, const Schema& schema) {
  switch (schema.type) {
    case Type::string: return field.bytes;
    case Type::bytes: return base64_encode(field.bytes);
    case Type::boolean: return field.integer != 0;
    case Type::int32:
    case Type::integer: return field.integer;
    case Type::quantity: return find_field(field.bytes, 1).bytes;
    case Type::time:
    case Type::micro_time: return read_time(field.bytes);
    case Type::int_or_string:
      return find_field(field.bytes, 1).integer == 0 ? Json(find_field(field.bytes, 2).integer)
                                                     : Json(find_field(field.bytes, 3).bytes);
    case Type::object: break;
    default: return parse_json(find_field(field.bytes, 1).bytes);
  }
  Json object = Json::object();
  read_message(field.bytes, schema, "", object);
  return object;
}

void read_member(const WireField& field, const Schema& schema, Json& member) {
  if (schema.items == nullptr) {
    member = read_value(field, schema);
  } else if (schema.type == Type::array) {
    member.push_back(read_value(field, *schema.items));
  } else {
    member[find_field(field.bytes, 1).bytes] = read_value(find_field(field.bytes, 2), *schema.items);
  }
}

void read_message(std::string_view message, const Schema& schema, const std::string& tag_prefix,
                  Json& object) {
  while (!message.empty()) {
    const WireField wire = take_field(message);
    const std::string tag = tag_prefix + std::to_string(wire.tag);
    const std::string inlined = tag + ".";
    for (const auto& [name, field] : schema.fields) {
      if (field.wire_tag == tag) read_member(wire, *field.schema, object[name]);
      if (!field.wire_tag.starts_with(inlined)) continue;
      read_message(wire.bytes, schema, inlined, object);
      break;
    }
  }
}

}  // namespace

Json parse_protobuf(std::string_view body, const Schema& schema) {
  constexpr std::string_view magic("k8s\0", 4);
  if (!body.starts_with(magic))
    throw Error("malformed protobuf: it does not start with the Kubernetes prefix");
  body.remove_prefix(magic.size());
  Json object = read_value(find_field(body, 2), schema);
  const std::string_view type = find_field(body, 1).bytes;
  object["apiVersion"] = find_field(type, 1).bytes;
  object["kind"] = find_field(type, 2).bytes;
  return object;
}

}  // namespace troupe::sim
