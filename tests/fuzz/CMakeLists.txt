# One program, build/asan/tests/fuzz/NAME_fuzzer, for each NAME.cpp.

# The checks take most of a run's time unless they are optimised.
add_compile_options(-O1)

add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL support/fuzz.cpp support/mutator.cpp)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_support PUBLIC troupe_base)
troupe_warnings(fuzz_support)

function(troupe_fuzzer name)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_support ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  troupe_warnings(${name}_fuzzer)
endfunction()

troupe_fuzzer(admission troupe_runtime troupe_sim)
troupe_fuzzer(json troupe_k8s)
troupe_fuzzer(jsonpath troupe_optimize)
troupe_fuzzer(kubeconfig troupe_k8s)
troupe_fuzzer(patch troupe_sim)
troupe_fuzzer(quantity troupe_k8s)
troupe_fuzzer(selector troupe_k8s)
troupe_fuzzer(template troupe_optimize)
troupe_fuzzer(watch troupe_sim)
troupe_fuzzer(yaml)
