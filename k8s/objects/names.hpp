#pragma once

#include <string>
#include <string_view>

namespace troupe {

/// The name of most objects: up to 253 bytes of lower-case words and hyphens, joined by dots.
bool is_dns_subdomain(std::string_view text);
/// The name of a namespace: up to 63 bytes, no dots.
bool is_dns_label(std::string_view text);
/// The key of a label or annotation, or a finalizer: an optional subdomain and `/`, then a label value.
bool is_qualified_name(std::string_view text);
/// Empty, or up to 63 of `[A-Za-z0-9._-]` with a letter or digit at both ends.
bool is_label_value(std::string_view text);

/// `name` if it is a label value; otherwise its start and a hash of all of it. The same in every release.
std::string to_label_value(std::string_view name);
/// The regular English plural of a noun in lower case, which most resources are named by.
std::string plural_of(const std::string& noun);

}  // namespace troupe
