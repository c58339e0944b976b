#pragma once

#include <string_view>

namespace troupe::admin {

/// page.html and page.js, which the build embeds.
extern const std::string_view page_html;
extern const std::string_view page_script;

}  // namespace troupe::admin
