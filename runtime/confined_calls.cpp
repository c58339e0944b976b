#include <troupe/actors/core/supervision/host.hpp>
#include <troupe/runtime/confined_calls.hpp>

namespace troupe {
namespace {

class Refusing final : public Transport {
 public:
  explicit Refusing(std::shared_ptr<Transport> handler) : handler_(std::move(handler)) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    if (find_header(request.headers, confined_call_header).empty())
      return handler_->send(std::move(request), std::move(on_response));
    on_response(HttpResponse{.status = 403, .body = "an object's URL may not name the controller itself\n"});
    return {};
  }

 private:
  std::shared_ptr<Transport> handler_;
};

}  // namespace

std::shared_ptr<Transport> refusing_confined_calls(std::shared_ptr<Transport> handler) {
  return std::make_shared<Refusing>(std::move(handler));
}

}  // namespace troupe
