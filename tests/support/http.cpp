#include "tests/support/http.hpp"

#include <atomic>
#include <deque>

namespace troupe::test {

Pending::Pending(Transport& transport, HttpRequest request) {
  std::promise<Result<HttpResponse>> promise;
  future_ = promise.get_future();
  handle_ = transport.send(std::move(request), [promise = std::move(promise)](auto result) mutable {
    promise.set_value(std::move(result));
  });
}

HttpResponse Pending::response() {
  auto outcome = result();
  if (!outcome) throw Error(outcome.error());
  return std::move(*outcome);
}

Error Pending::error() {
  const auto outcome = result();
  if (outcome) throw Error("expected a failure, but the status is " + std::to_string(outcome->status));
  return outcome.error();
}

HttpResponse fetch(Transport& transport, HttpRequest request) {
  return Pending(transport, std::move(request)).response();
}

Error failure_of(Transport& transport, HttpRequest request) {
  return Pending(transport, std::move(request)).error();
}

Result<std::string> read_next(BodyStream& stream) {
  std::promise<Result<std::string>> promise;
  auto future = promise.get_future();
  stream.read([promise = std::move(promise)](auto piece) mutable { promise.set_value(std::move(piece)); });
  return await(std::move(future));
}

std::string read_until(BodyStream& stream, std::string_view marker) {
  std::string text;
  while (marker.empty() || !text.contains(marker)) {
    const auto piece = read_next(stream);
    if (!piece) throw Error(piece.error());
    if (piece->empty()) break;
    text += *piece;
  }
  return text;
}

struct RecordingServer::Recorder final : Transport {
  explicit Recorder(Respond function) : respond(std::move(function)) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    {
      const std::scoped_lock lock(mutex);
      requests.push_back(request);
    }
    on_response(respond ? respond(request) : HttpResponse{.body = "ok"});
    return {};
  }

  Respond respond;
  std::mutex mutex;
  std::vector<HttpRequest> requests;
};

RecordingServer::RecordingServer(LiveExecutor& executor, HttpServerOptions options, Respond respond)
    : scheme_(options.certificate_pem.empty() ? "http" : "https"),
      recorder_(std::make_shared<Recorder>(std::move(respond))),
      server_(executor, std::move(options), recorder_) {}

std::vector<HttpRequest> RecordingServer::requests() const {
  const std::scoped_lock lock(recorder_->mutex);
  return recorder_->requests;
}

std::string RecordingServer::header(std::string_view name) const {
  const auto all = requests();
  return std::string(find_header(all.at(all.size() - 1).headers, name));
}

struct Feed::State {
  std::mutex mutex;
  std::deque<Result<std::string>> pieces;
  BodyStream::OnData reader;
  std::atomic<bool> dropped = false;

  void deliver(std::unique_lock<std::mutex> lock) {
    if (!reader || pieces.empty()) return;
    auto piece = std::move(pieces.front());
    pieces.pop_front();
    auto on_data = std::exchange(reader, nullptr);
    lock.unlock();
    on_data(std::move(piece));
  }
};

Feed::Feed() : state_(std::make_shared<State>()) {}

std::shared_ptr<BodyStream> Feed::stream() const {
  struct Stream final : BodyStream {
    explicit Stream(std::shared_ptr<State> shared) : state(std::move(shared)) {}
    ~Stream() override { state->dropped = true; }
    void read(OnData on_data) override {
      std::unique_lock lock(state->mutex);
      state->reader = std::move(on_data);
      state->deliver(std::move(lock));
    }
    std::shared_ptr<State> state;
  };
  return std::make_shared<Stream>(state_);
}

void Feed::push(Result<std::string> piece) const {
  std::unique_lock lock(state_->mutex);
  state_->pieces.push_back(std::move(piece));
  state_->deliver(std::move(lock));
}

bool Feed::dropped() const { return state_->dropped; }

}  // namespace troupe::test
