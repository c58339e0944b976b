troupe_tests(kuscia actors/kuscia test_scenario troupe_kuscia)

troupe_program(kuscia_jobs bench/kuscia_jobs bench troupe::testing troupe_kuscia)
target_sources(kuscia_jobs PRIVATE actors/kuscia/federation.cpp)
target_include_directories(kuscia_jobs PRIVATE ${PROJECT_SOURCE_DIR})
