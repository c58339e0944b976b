#include "tests/actors/modelmesh/stand_in/network.hpp"

#include "tests/actors/modelmesh/stand_in/fields.hpp"

namespace troupe::test {

using namespace modelmesh;

namespace {

std::string key_value(const std::string& key, std::uint64_t revision, const std::string& value) {
  return text_field(1, key) + number_field(3, revision) + text_field(5, value);
}

}  // namespace

class SimulatedRpc::Channel final : public RpcChannel {
 public:
  Channel(std::shared_ptr<SimulatedRpc> network, bool hung) : network_(std::move(network)), hung_(hung) {}

  Handle call(RpcRequest request, OnReply on_reply) override {
    if (!hung_) on_reply(answer(request));
    return {};
  }

  Handle stream(RpcRequest request, std::function<bool(const std::string&)> on_message,
                OnReply /*on_end*/) override {
    Fields create(Fields(request.body).texts[1]);
    auto& watches = network_->watches_;
    const auto watch = watches.insert(
        watches.end(), {create.texts[1], create.texts[2], create.numbers[3] - 1, std::move(on_message)});
    network_->catch_up(*watch);
    return Handle([network = network_, watch] { network->watches_.erase(watch); });
  }

 private:
  RpcReply answer(const RpcRequest& request) const {
    if (request.method == "/etcdserverpb.KV/Range") return {.body = network_->range(request.body)};
    RpcReply lost{RpcCode::unavailable, "the connection broke"};
    if (network_->loses()) return lost;
    const auto reply = network_->mesh_->answer(request.method, request.body);
    return network_->loses() ? lost : reply;
  }

  std::shared_ptr<SimulatedRpc> network_;
  bool hung_;
};

std::shared_ptr<RpcChannel> SimulatedRpc::open(const RpcTarget& target) {
  return std::make_shared<Channel>(shared_from_this(), target.addresses.at(0).starts_with(hung_ip));
}

std::string SimulatedRpc::range(const std::string& request) const {
  Fields asked(request);
  auto reply = text_field(1, number_field(3, revision_));
  for (const auto& [key, entry] : keys_) {
    if (key >= asked.texts[1] && key < asked.texts[2])
      reply += text_field(2, key_value(key, entry.revision, entry.value));
  }
  return reply;
}

void SimulatedRpc::catch_up(Watch& watch) const {
  for (const auto& [key, entry] : keys_) {
    if (key >= watch.from && key < watch.to && entry.revision > watch.revision)
      watch.send(text_field(11, text_field(2, key_value(key, entry.revision, entry.value))));
  }
  watch.revision = revision_;
}

void SimulatedRpc::put(const std::string& key, const std::string& value) {
  keys_[key] = {value, ++revision_};
  for (auto& watch : watches_) catch_up(watch);
}

}  // namespace troupe::test
