# The harness runs these; they are not tests.
troupe_program(shared_widget shared_widget bench troupe::troupe)
troupe_program(scenarios scenarios bench troupe::testing troupe_nexus)
foreach(program shared_widget scenarios)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()
troupe_program(suggest suggest bench troupe_optimize)
