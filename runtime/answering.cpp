#include <troupe/runtime/answering.hpp>

namespace troupe {
namespace {

using Answer = std::function<Task<HttpResponse>(HttpRequest)>;

Task<> respond(std::shared_ptr<const Answer> answer, HttpRequest request, Transport::OnResponse on_response) {
  on_response(co_await attempt((*answer)(std::move(request))));
}

class Answering final : public Transport {
 public:
  Answering(Executor& executor, Answer answer)
      : strand_(make_strand(executor)), answer_(std::make_shared<const Answer>(std::move(answer))) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    const auto fiber = std::make_shared<Fiber>();
    strand_->post([strand = strand_, fiber,
                   task = respond(answer_, std::move(request), std::move(on_response))] mutable {
      *fiber = Fiber(strand, std::move(task));
    });
    return Handle([strand = strand_, fiber] { strand->post([fiber] { fiber->cancel(); }); });
  }

 private:
  std::shared_ptr<Strand> strand_;
  std::shared_ptr<const Answer> answer_;
};

}  // namespace

std::shared_ptr<Transport> answer_with(Executor& executor, Answer answer) {
  return std::make_shared<Answering>(executor, std::move(answer));
}

HttpResponse text_response(int status, const std::string& line) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"}, {"X-Content-Type-Options", "nosniff"}},
          .body = line + "\n"};
}

}  // namespace troupe
