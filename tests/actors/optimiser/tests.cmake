troupe_tests(optimiser actors/optimiser test_scenario troupe_optimize)
set_property(SOURCE actors/optimiser/template_test.cpp PROPERTY COMPILE_DEFINITIONS
  RECORDED_FOLDER="${CMAKE_CURRENT_LIST_DIR}/recorded")
