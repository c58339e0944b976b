// The widget example, but for Widgets whose `spec.image` orders it to misbehave first.
#include <csignal>
#include <filesystem>
#include <thread>

#include "examples/widget/widget.hpp"

namespace {

using namespace troupe;

// "wait" and "block" last until the file in `spec.args` exists.
Task<Outcome> obey(Context& ctx, const Widget& widget) {
  const auto& order = widget.spec.image;
  ctx.log(log::Level::info, "a pass began", {{"order", order}});
  co_await sleep_for(1ms);  // What follows runs in a resumed coroutine, as most of a real pass does.
  if (order == "crash") std::ignore = std::raise(SIGSEGV);
  if (order == "throw") throw std::out_of_range("as ordered" + widget.spec.args.at(0));
  while (order == "wait" && !std::filesystem::exists(widget.spec.args.at(0))) co_await sleep_for(20ms);
  while (order == "block" && !std::filesystem::exists(widget.spec.args.at(0)))
    std::this_thread::sleep_for(20ms);
  co_return co_await reconcile(ctx, widget);
}

}  // namespace

int main(int argc, char** argv) {
  Family family("puppet");
  family.controller<Widget>("puppet", obey).owns(kinds::config_map);
  return run(argc, argv, std::move(family));
}
