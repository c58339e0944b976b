#include <troupe/base/text.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

std::string_view find_header(const HttpHeaders& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) return value;
  }
  return {};
}

}  // namespace troupe
