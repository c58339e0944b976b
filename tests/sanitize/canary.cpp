// Commits the fault that its argument names, to show that a build's sanitizers report it.

#include <climits>
#include <string_view>
#include <thread>

int main(int count, char** words) {
  const std::string_view fault = count == 2 ? words[1] : "";
  auto* number = new int(INT_MAX - 1);
  if (fault == "overflow") *number += count;
  if (fault == "race") {
    const std::jthread one([&] { --*number; });
    const std::jthread other([&] { --*number; });
  }
  // On a thread, whose stack is gone by the time of the search for leaks.
  if (fault == "leak") std::jthread([] { static_cast<void>(new int); }).join();
  delete number;
  if (fault == "use-after-free") *number = 0;
}
