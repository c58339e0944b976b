#include <algorithm>
#include <atomic>
#include <limits>
#include <new>

#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/json_scan.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// The start of an object's one allocation. The text follows it.
struct detail::ObjectBytes {
  struct Span {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  mutable std::atomic<std::uint32_t> references{0};
  std::uint32_t size : 31 = 0;
  std::uint32_t partial : 1 = 0;
  Span metadata, ns, name, uid, resource_version;

  std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  std::string_view text(Span span) const { return {text().data() + span.offset, span.size}; }
};

void detail::intrusive_ptr_add_ref(const ObjectBytes* bytes) {
  bytes->references.fetch_add(1, std::memory_order_relaxed);
}

void detail::intrusive_ptr_release(const ObjectBytes* bytes) {
  if (bytes->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    ::operator delete(const_cast<ObjectBytes*>(bytes));
  }
}

Object Object::parse(std::string_view text) { return from_compact(minify_json(text)); }

Object Object::from(const Json& tree) { return from_compact(to_text(tree)); }

Object Object::from_compact(std::string_view text, bool partial) {
  using detail::ObjectBytes;
  if (!JsonView(text).is_object()) throw Error("expected a JSON object");
  if (text.size() > std::numeric_limits<std::int32_t>::max()) throw Error("an object is larger than 2 GiB");

  auto* bytes = new (::operator new(sizeof(ObjectBytes) + text.size())) ObjectBytes;
  Object object;
  object.bytes_ = bytes;
  bytes->size = static_cast<std::uint32_t>(text.size());
  bytes->partial = partial ? 1 : 0;
  text.copy(reinterpret_cast<char*>(bytes + 1), text.size());

  const auto span_of = [&](std::string_view part) -> ObjectBytes::Span {
    if (part.empty()) return {};
    return {.offset = static_cast<std::uint32_t>(part.data() - text.data()),
            .size = static_cast<std::uint32_t>(part.size())};
  };
  JsonCursor cursor(text);
  cursor.enter('{');
  if (!cursor.enter_member("metadata")) return object;
  const char* metadata = cursor.position() - 1;
  while (cursor.more()) {
    const auto member = cursor.take_name().raw_string();
    const auto value = span_of(cursor.take_value().raw_string());
    if (member == "namespace") bytes->ns = value;
    if (member == "name") bytes->name = value;
    if (member == "uid") bytes->uid = value;
    if (member == "resourceVersion") bytes->resource_version = value;
  }
  bytes->metadata = span_of({metadata, cursor.position()});
  return object;
}

JsonView Object::view() const { return bytes_ ? JsonView(bytes_->text()) : JsonView(); }
JsonView Object::metadata() const { return bytes_ ? JsonView(bytes_->text(bytes_->metadata)) : JsonView(); }
bool Object::partial() const { return bytes_ && bytes_->partial != 0; }

Kind Object::kind() const {
  return {.api_version = view()["apiVersion"].string(), .name = view()["kind"].string()};
}
std::string_view Object::ns() const { return bytes_ ? bytes_->text(bytes_->ns) : ""; }
std::string_view Object::name() const { return bytes_ ? bytes_->text(bytes_->name) : ""; }
std::string_view Object::uid() const { return bytes_ ? bytes_->text(bytes_->uid) : ""; }
std::string_view Object::resource_version() const {
  return bytes_ ? bytes_->text(bytes_->resource_version) : "";
}

Json Object::tree() const { return bytes_ ? parse_json(bytes_->text()) : Json(); }

std::optional<std::string_view> Object::label(std::string_view key) const {
  const JsonView value = metadata()["labels"][key];
  if (!value.is_string()) return std::nullopt;
  return value.raw_string();
}

bool Object::has_finalizer(std::string_view finalizer) const {
  return std::ranges::any_of(metadata()["finalizers"].elements(),
                             [&](JsonView entry) { return entry.is(finalizer); });
}

JsonView Object::controller() const {
  for (const JsonView owner : metadata()["ownerReferences"].elements()) {
    if (owner["controller"].boolean().value_or(false)) return owner;
  }
  return {};
}

std::partial_ordering compare_versions(std::string_view left, std::string_view right) {
  if (left == right) return std::partial_ordering::equivalent;
  const auto well_formed = [](std::string_view version) {
    return !version.empty() && version.front() != '0' &&
           std::ranges::all_of(version, [](char digit) { return digit >= '0' && digit <= '9'; });
  };
  if (!well_formed(left) || !well_formed(right)) return std::partial_ordering::unordered;
  if (left.size() != right.size()) return left.size() <=> right.size();
  return left <=> right;
}

}  // namespace troupe
