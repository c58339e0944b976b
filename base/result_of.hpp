#pragma once

#include <troupe/base/error.hpp>

namespace troupe {

/// What `make` returns, or the Error that it throws. Any other exception passes.
template <class Make>
auto result_of(Make make) -> Result<decltype(make())> {
  try {
    return make();
  } catch (const Error& error) {
    return std::unexpected(error);
  }
}

}  // namespace troupe
