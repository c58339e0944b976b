#include <troupe/base/text.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {
namespace {

class WholeBody final : public BodyStream {
 public:
  explicit WholeBody(std::string body) : body_(std::move(body)) {}
  void read(OnData on_data) override { on_data(std::exchange(body_, {})); }

 private:
  std::string body_;
};

}  // namespace

std::shared_ptr<BodyStream> body_stream(HttpResponse response) {
  return response.stream ? response.stream : std::make_shared<WholeBody>(std::move(response.body));
}

std::string_view find_header(const HttpHeaders& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) return value;
  }
  return {};
}

}  // namespace troupe
