#include "widget.hpp"

int main(int argc, char** argv) { return troupe::run(argc, argv, widget_family()); }
