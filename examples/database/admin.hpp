// An ordinary blocking client, as a database's own library would be.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

namespace database {

class Admin {
 public:
  Admin(const std::string& host, int port) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0)
      throw std::runtime_error("cannot resolve " + host);
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
    socket_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const timeval timeout{.tv_sec = 30};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket_, SOL_SOCKET, option, &timeout, sizeof timeout);
    if (connect(socket_, address->ai_addr, address->ai_addrlen) == 0) return;
    close(socket_);
    throw std::runtime_error("cannot connect to " + host);
  }
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin() { close(socket_); }

  /// For commands whose answer is one line. Its text is not passed on, since it may quote a password.
  void call(const std::vector<std::string>& words) const {
    auto request = "*" + std::to_string(words.size()) + "\r\n";
    for (const auto& word : words) request += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
    send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
    std::string answer;
    for (char byte = 0; byte != '\n' && answer.size() < 1024 && recv(socket_, &byte, 1, 0) == 1;)
      answer += byte;
    if (!answer.starts_with('+'))
      throw std::runtime_error(words.front() + (answer.empty() ? " got no answer" : " was refused"));
  }

 private:
  int socket_ = -1;
};

}  // namespace database
