troupe_tests(optimize actors/optimize test_scenario troupe_optimize)
set_source_files_properties(actors/optimize/manifests_test.cpp
  PROPERTIES COMPILE_DEFINITIONS TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
