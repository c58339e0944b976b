#include <fmt/format.h>

#include <troupe/actors/optimize/outside.hpp>
#include <troupe/base/redaction.hpp>

namespace troupe::optimize {

HttpOptions limited_to(Duration timeout, bool changes_something) {
  return {.timeout = timeout,
          .changes_something = changes_something,
          .connection = {.max_reply_bytes = max_reply_bytes}};
}

std::string form_encode(std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
  std::string text;
  for (const auto& [name, value] : fields)
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, url_escape(value));
  return text;
}

HttpRequest form_post(std::string form) {
  return {.method = "POST",
          .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
          .body = std::move(form)};
}

Object json_body(const HttpResponse& response) {
  try {
    return Object::parse(response.body);
  } catch (const Error&) {
    return {};
  }
}

std::string quotable(std::string text, std::initializer_list<std::string_view> secrets) {
  for (const auto secret : secrets) {
    if (!secret.empty() && (text.contains(secret) || text.contains(url_escape(secret))))
      return "(withheld, since it holds a credential)";
  }
  return std::string(truncate_utf8(redact(text), 512));
}

Error unexpected_answer(std::string_view service, const HttpResponse& response, const std::string& said) {
  return Error(fmt::format("{} answered {}{}{}", service, response.status, said.empty() ? "" : ": ", said));
}

}  // namespace troupe::optimize
