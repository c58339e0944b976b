find_package(Catch2 2 REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

add_subdirectory(bench)
if(TROUPE_SANITIZERS)
  add_executable(canary sanitize/canary.cpp)
endif()
if(TROUPE_SANITIZERS MATCHES address)
  add_subdirectory(fuzz)
endif()

# Test code is compiled without optimisation, which halves the build; the code under test keeps its own.
add_compile_options(-O0)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC troupe_k8s Catch2::Catch2 ${RAPIDCHECK_LIBRARY} OpenSSL::SSL ZLIB::ZLIB)
troupe_warnings(test_support)
# Only for the files that need it: a path in every command would keep ccache from serving other checkouts.
set_source_files_properties(support/control_plane.cpp support/tests/control_plane_test.cpp support/tests/scripts_test.cpp
  k8s/sim/conformance_test.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB scenario_sources CONFIGURE_DEPENDS support/scenario/*.cpp)
add_library(test_scenario STATIC ${scenario_sources})
target_link_libraries(test_scenario PUBLIC test_support troupe::testing)
troupe_warnings(test_scenario)

troupe_precompiled(test_headers tests/precompiled.hpp test_scenario)

# One program, build/*/tests/NAME_test, for the tests in a folder.
function(troupe_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_main test_support ${ARGN})
  troupe_warnings(${name}_test)
  if(test_scenario IN_LIST ARGN)
    target_precompile_headers(${name}_test REUSE_FROM test_headers)
  endif()
endfunction()

troupe_tests(support support/tests)
troupe_tests(base base troupe_base)
troupe_tests(config config troupe_config)
troupe_tests(objects k8s/objects troupe_k8s)
troupe_tests(http k8s/http troupe_k8s)
troupe_tests(auth k8s/auth troupe_k8s)
troupe_tests(client k8s/client troupe_sim)
troupe_tests(sim k8s/sim troupe_sim)
troupe_tests(core actors/core test_scenario)
troupe_tests(examples examples test_scenario)
troupe_tests(runtime runtime test_scenario)
troupe_tests(testing runtime/testing troupe::testing)
troupe_tests(cli runtime/cli troupe::troupe)
troupe_tests(install install troupe::troupe)
target_sources(install_test PRIVATE runtime/cli/programs.cpp)
add_dependencies(install_test troupe)

file(GLOB family_tests CONFIGURE_DEPENDS actors/*/tests.cmake)
foreach(file IN LISTS family_tests)
  include(${file})
endforeach()

troupe_program(puppet runtime/cli/puppet tests troupe::troupe)
target_include_directories(puppet PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(cli_test troupe troupe_testing widget puppet stand_in_mesh)
set_property(SOURCE runtime/cli/programs.cpp PROPERTY COMPILE_DEFINITIONS
  TROUPE_PROGRAM="$<TARGET_FILE:troupe>" WIDGET_PROGRAM="$<TARGET_FILE:widget>" PUPPET_PROGRAM="$<TARGET_FILE:puppet>"
  SCRIPTS_FOLDER="${PROJECT_SOURCE_DIR}/scripts")

add_executable(widget_test ../examples/widget/widget_test.cpp)
target_link_libraries(widget_test PRIVATE test_main troupe::testing)
troupe_warnings(widget_test)
