#include <algorithm>

#include <fmt/format.h>

#include <troupe/base/json.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/base/redaction.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/client/status.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_message_bytes = 2048;
constexpr std::size_t max_foreign_text_bytes = 200;

std::string quotable(std::string_view said, std::size_t max_bytes) {
  // Cut last, since half a password is no longer known for one.
  return std::string(truncate_utf8(redact(truncate_utf8(said, max_bytes * 32)), max_bytes));
}

Status read_status(JsonView status) {
  Status result{.code = static_cast<int>(status["code"].integer().value_or(0)),
                .reason = status["reason"].string()};
  for (const auto cause : status["details"]["causes"].elements())
    result.causes.push_back(cause["reason"].string());
  return result;
}

std::string compact_status(const std::string& body) {
  try {
    auto text = minify_json(body);
    return JsonView(text)["kind"].is("Status") ? text : "";
  } catch (const Error&) {
    return "";
  }
}

// Validation errors quote the rejected value, and one about a patch quotes the whole object. Admission
// webhooks and policies choose their own words and code.
bool may_quote_values(int code, std::string_view message) {
  return code == 400 || code == 422 || code >= 500 || message.contains(" denied ");
}

std::string fields_only(int code, JsonView status) {
  auto text = fmt::format("the server rejected the Secret (HTTP {} {})", code, status["reason"].string());
  for (const auto cause : status["details"]["causes"].elements()) {
    text += fmt::format("; {}: {}", cause["field"].string(), cause["reason"].string());
  }
  return text;
}

// A gateway may answer with a Status of its own, about a cluster or a route that it cannot find.
bool is_about(std::string_view target, const std::string& name) {
  return !name.empty() &&
         std::ranges::count(split(target.substr(0, target.find('?')), '/'), url_escape(name)) > 0;
}

}  // namespace

Error error_from_status(JsonView status) {
  return {read_status(status), quotable(status["message"].string(), max_message_bytes)};
}

Error error_from_response(const HttpResponse& response, std::string_view target, bool holds_secret) {
  const int code = response.status;
  const auto text = compact_status(response.body);
  const JsonView status(text);
  if (code == 404 && !is_about(target, status["details"]["name"].string())) {
    const auto said = quotable(status["message"].string(), max_foreign_text_bytes);
    return {ErrorKind::unserved, said.empty() ? "HTTP 404" : "HTTP 404: " + said};
  }
  if (!status) {
    const auto said = holds_secret ? "" : quotable(trim(response.body), max_foreign_text_bytes);
    return {Status{.code = code}, fmt::format("HTTP {}{}{}", code, said.empty() ? "" : ": ", said)};
  }
  auto details = read_status(status);
  details.code = code;
  auto message = status["message"].string();
  if (holds_secret && may_quote_values(code, message)) message = fields_only(code, status);
  if (message.empty()) return {std::move(details), fmt::format("HTTP {}", code)};
  return {std::move(details), quotable(message, max_message_bytes)};
}

std::optional<Duration> retry_after(const HttpResponse& response) {
  const auto seconds = parse_number<unsigned>(trim(find_header(response.headers, "Retry-After")));
  if (!seconds) return std::nullopt;
  return std::chrono::seconds(std::min(*seconds, 60U));
}

std::vector<std::string> parse_warnings(std::string_view header) {
  constexpr std::string_view opening = "299 ";
  std::vector<std::string> texts;
  for (auto at = header.find(opening); at != std::string_view::npos; at = header.find(opening, at)) {
    at = header.find('"', at);
    if (at == std::string_view::npos) break;
    std::string text;
    for (++at; at < header.size() && header[at] != '"'; ++at) {
      if (header[at] == '\\' && at + 1 < header.size()) ++at;
      text += header[at];
    }
    texts.push_back(std::move(text));
  }
  return texts;
}

}  // namespace troupe
