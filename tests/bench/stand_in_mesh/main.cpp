// Prints the address of a mesh that loads everything at once. Answers each line of its input with how many
// models it has, until that closes.
#include <iostream>

#include "tests/actors/modelmesh/stand_in/mesh.hpp"

int main() {
  const auto mesh = std::make_shared<troupe::test::StandInMesh>();
  const troupe::test::MeshServer server(mesh);
  std::cout << server.address() << std::endl;
  for (std::string line; std::getline(std::cin, line);) std::cout << mesh->size() << std::endl;
}
