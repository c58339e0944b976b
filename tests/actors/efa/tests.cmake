troupe_tests(efa actors/efa test_scenario troupe_efa)
