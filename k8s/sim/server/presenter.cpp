#include <fmt/format.h>

#include <troupe/k8s/sim/server/presenter.hpp>

namespace troupe::sim {
namespace {

std::string json_string(std::string_view text) {
  std::string literal;
  append_json_string(literal, text);
  return literal;
}

// Leaves the object open.
std::string head(std::string_view api_version, std::string_view kind, std::string_view metadata) {
  return fmt::format(R"({{"kind":"{}","apiVersion":"{}","metadata":{})", kind, api_version, metadata);
}

std::string partial(std::string_view metadata) {
  return head("meta.k8s.io/v1", "PartialObjectMetadata", metadata) + "}";
}

void append_item(std::string& list, std::string_view item) {
  if (list.back() != '[') list += ',';
  list += item;
}

// `0`, `*` or `?(@.name=="value")`: the first element that fits.
JsonView select_element(JsonView array, std::string_view subscript) {
  const auto parts = split(subscript, '=');
  std::int64_t index = JsonView(subscript).integer().value_or(0);
  for (const JsonView element : array.elements()) {
    if (!subscript.starts_with("?(@.") || parts.size() != 3) {
      if (index-- == 0) return element;
    } else if (const auto literal = trim(parts[2]);
               literal.size() >= 3 &&
               element[trim(parts[0].substr(4))].is(literal.substr(1, literal.size() - 3))) {
      return element;
    }
  }
  return {};
}

// The part of JSONPath that printer columns commonly use.
JsonView follow(JsonView value, std::string_view path) {
  while (!path.empty() && value) {
    const bool subscript = path.front() == '[';
    const std::size_t end = std::min(subscript ? path.find(']') : path.find_first_of(".[", 1), path.size());
    const auto step = path.substr(1, end - 1);
    value = subscript ? select_element(value, step) : value[step];
    path.remove_prefix(std::min(subscript ? end + 1 : end, path.size()));
  }
  return value;
}

std::string age(JsonView time, Time now) {
  try {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(now - parse_time(time.string())).count();
    if (seconds < 120) return fmt::format("{}s", seconds);
    if (seconds < 10'800) return fmt::format("{}m", seconds / 60);
    return seconds < 172'800 ? fmt::format("{}h", seconds / 3600) : fmt::format("{}d", seconds / 86'400);
  } catch (const Error&) {
    return "<invalid>";
  }
}

std::string cell(const Object& object, const Column& column, Time now) {
  const JsonView value = follow(object.view(), column.path);
  if (!value) return "null";
  if (column.type == "date") return json_string(age(value, now));
  return column.type == "string" && !value.is_string() ? json_string(value.text())
                                                       : std::string(value.text());
}

}  // namespace

Presenter::Presenter(const Request& request)
    : resource_(request.resource), table_includes_(request.parameter("includeObject")) {
  if (request.accept.empty()) return;
  for (const auto range : split(request.accept, ',')) {
    const auto type = trim(range.substr(0, range.find(';')));
    if (type != "application/json" && type != "application/*" && type != "*/*") continue;
    if (range.contains("as=Table")) form_ = Form::table;
    if (range.contains("as=PartialObjectMetadata")) form_ = Form::metadata;
    if (form_ != Form::whole || !range.contains("as=")) return;
  }
  throw Refusal(406, "NotAcceptable", "only the following media types are accepted: application/json");
}

std::string Presenter::one(const Object& stored, Time now) const {
  switch (form_) {
    case Form::metadata: return partial(stored.metadata().text());
    case Form::table:
      return table({&stored, 1}, fmt::format(R"({{"resourceVersion":"{}"}})", stored.resource_version()),
                   now);
    default: return std::string(resource_->present(stored).view().text());
  }
}

std::string Presenter::list(std::span<const Object> stored, std::string_view metadata, Time now) const {
  if (form_ == Form::table) return table(stored, metadata, now);
  std::string text = form_ == Form::metadata
                         ? head("meta.k8s.io/v1", "PartialObjectMetadataList", metadata)
                         : head(resource_->kind.api_version, resource_->list_kind, metadata);
  text += R"(,"items":[)";
  const bool bare_items = form_ == Form::whole && !resource_->is(Resource::custom);
  for (const Object& object : stored) {
    std::string item = one(object, now);
    if (bare_items) item.erase(1, item.find(R"("metadata":)") - 1);
    append_item(text, item);
  }
  text += "]}";
  return text;
}

std::string Presenter::bookmark(std::string_view metadata) const {
  switch (form_) {
    case Form::metadata: return partial(metadata);
    case Form::table: return table({}, metadata, {});
    default: return head(resource_->kind.api_version, resource_->kind.name, metadata) + "}";
  }
}

std::string Presenter::table(std::span<const Object> stored, std::string_view metadata, Time now) const {
  std::vector<Column> columns = resource_->columns;
  if (columns.empty()) columns.emplace_back("Age", "date", ".metadata.creationTimestamp");
  columns.insert(columns.begin(), {"Name", "string", ".metadata.name"});

  std::string text = head("meta.k8s.io/v1", "Table", metadata) + R"(,"columnDefinitions":[)";
  for (const Column& column : columns) {
    append_item(text, fmt::format(R"({{"name":{},"type":{},"format":"{}","description":"","priority":{}}})",
                                  json_string(column.name), json_string(column.type),
                                  &column == columns.data() ? "name" : "", column.priority));
  }
  text += R"(],"rows":[)";
  for (const Object& each : stored) {
    const Object object = resource_->present(each);
    append_item(text, R"({"cells":[)");
    for (const Column& column : columns) append_item(text, cell(object, column, now));
    text += R"(],"object":)";
    if (table_includes_ == "Object") {
      text += object.view().text();
    } else {
      text += table_includes_ == "None" ? "null" : partial(object.metadata().text());
    }
    text += '}';
  }
  text += "]}";
  return text;
}

}  // namespace troupe::sim
