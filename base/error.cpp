#include <algorithm>

#include <troupe/base/error.hpp>

namespace troupe {

bool Error::has_cause(std::string_view cause) const {
  return std::ranges::find(status_.causes, cause) != status_.causes.end();
}

Error Error::during(std::string_view step) const {
  Error wrapped(kind_, std::string(step) + ": " + what());
  wrapped.status_ = status_;
  return wrapped;
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(error.what());
  } catch (...) {
    return Error("an exception that is not a std::exception");
  }
}

}  // namespace troupe
