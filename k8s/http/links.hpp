// URLs as outside services hand them out. None of these throws: a malformed URL gives an empty result.
#pragma once

#include <string>
#include <string_view>

#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// Such as "https://example.com:443", for comparing. Empty unless it is an http or https URL.
std::string origin_of(std::string_view url);
/// Where a Location or a link in the reply from `base` points.
std::string resolve_url(std::string_view base, std::string_view reference);
/// The decoded value of the first parameter of that name. The URL may be relative.
std::string query_parameter(std::string_view url, std::string_view name);
/// The unresolved target of the first link in the Link headers that has the relation, in any case.
std::string find_link(const HttpHeaders& headers, std::string_view relation);

}  // namespace troupe
