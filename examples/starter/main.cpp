#include "starter.hpp"

int main(int argc, char** argv) { return troupe::run(argc, argv, make_family()); }
