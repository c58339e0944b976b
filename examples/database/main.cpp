#include "controller.hpp"

int main(int argc, char** argv) { return troupe::run(argc, argv, database::make_family()); }
