# The harness runs these; they are not tests.
troupe_program(shared_widget shared_widget bench troupe::troupe)
troupe_program(scenarios scenarios bench troupe::testing troupe_nexus)
troupe_program(kuscia_jobs kuscia_jobs bench troupe::testing troupe_kuscia)
target_sources(kuscia_jobs PRIVATE ../actors/kuscia/federation.cpp)
foreach(program shared_widget scenarios kuscia_jobs)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()
troupe_program(suggest suggest bench troupe_optimize)
