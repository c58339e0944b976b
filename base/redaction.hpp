// Keeps credentials out of text that others wrote, before it goes into an error, a log or a status.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace troupe {

inline constexpr std::string_view masked_text = "(masked)";

/// Masks what has the shape of a credential: a URL's user, password and query, and the word after "Bearer".
std::string redact(std::string_view text);
/// Masks each of `secrets`, also where it is percent-encoded. One of under 8 bytes is left, since it could
/// be part of any word.
std::string mask_secrets(std::string text, const std::vector<std::string>& secrets);
/// What follows a URL's "://", from its host on.
std::string_view without_userinfo(std::string_view after_scheme);

}  // namespace troupe
