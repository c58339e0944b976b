// Requests to services outside the cluster.
#pragma once

#include <troupe/actors/core/api/context.hpp>

namespace troupe::optimize {

inline constexpr std::size_t max_reply_bytes = std::size_t{16} << 20;

HttpOptions limited_to(Duration timeout, bool changes_something);
/// For a query string or a form.
std::string form_encode(std::initializer_list<std::pair<std::string_view, std::string_view>> fields);
HttpRequest form_post(std::string form);
/// The body, if it is a JSON object; otherwise an empty Object.
Object json_body(const HttpResponse& response);
/// What a service said, fit for a status or a log: short, and without the credentials that it was sent.
std::string quotable(std::string text, std::initializer_list<std::string_view> secrets = {});
/// "SERVICE answered 500", with what it said if anything.
Error unexpected_answer(std::string_view service, const HttpResponse& response, const std::string& said = {});

}  // namespace troupe::optimize
