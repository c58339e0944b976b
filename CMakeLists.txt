cmake_minimum_required(VERSION 3.25)
project(troupe VERSION 0.1.0 LANGUAGES CXX)

option(TROUPE_BUILD_PROGRAMS "Build the families, the troupe program and the examples" ${PROJECT_IS_TOP_LEVEL})
option(TROUPE_BUILD_TESTS "Build their tests too" ON)
option(TROUPE_OPTIMISE_FAMILIES "Compile the families as the rest; off halves their build" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/sanitizers.cmake)

# A layer sees the headers of the layers that it names here, and no others.
troupe_layer(base base
  PUBLIC nlohmann_json::nlohmann_json Boost::headers fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog simdjson::simdjson yaml-cpp prometheus-cpp::core OpenSSL::Crypto)
troupe_layer(config config PUBLIC troupe_base PRIVATE CLI11::CLI11)
troupe_layer(k8s k8s EXCEPT sim PUBLIC troupe_base PRIVATE Boost::url OpenSSL::SSL ZLIB::ZLIB)
troupe_layer(sim k8s/sim PUBLIC troupe_k8s)
troupe_layer(core actors/core PUBLIC troupe_k8s PRIVATE troupe::caf_core troupe::lz4)
troupe_layer(runtime runtime EXCEPT cli testing PUBLIC troupe_core troupe_config)
troupe_layer(testing runtime/testing PUBLIC troupe_runtime troupe_sim)

set_source_files_properties(runtime/program.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_VERSION="${PROJECT_VERSION}")
troupe_embed(troupe_runtime troupe::admin::page_html runtime/admin/page.html)
troupe_embed(troupe_runtime troupe::admin::page_script runtime/admin/page.js)
troupe_expose(runtime runtime/troupe.hpp troupe.hpp)
troupe_expose(testing runtime/testing/testing.hpp testing.hpp)
add_library(troupe::troupe ALIAS troupe_runtime)
add_library(troupe::testing ALIAS troupe_testing)

if(NOT TROUPE_BUILD_PROGRAMS)
  return()
endif()

include(cmake/families.cmake)
troupe_program(troupe runtime/cli . ${troupe_families} troupe_sim OpenSSL::Crypto)
troupe_embed(troupe troupe::cli::completion_script runtime/cli/completion.sh)
troupe_embed(troupe troupe::cli::starter_header examples/starter/starter.hpp)
troupe_embed(troupe troupe::cli::starter_main examples/starter/main.cpp)
troupe_embed(troupe troupe::cli::starter_test examples/starter/starter_test.cpp)
troupe_embed(troupe troupe::cli::starter_cmake examples/starter/CMakeLists.txt)
troupe_embed(troupe troupe::cli::starter_sample examples/starter/sample.yaml)
troupe_embed(troupe troupe::cli::starter_readme examples/starter/README.md)
foreach(example widget replicator database)
  troupe_program(${example} examples/${example} examples troupe::troupe)
endforeach()

include(cmake/install.cmake)

if(TROUPE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
