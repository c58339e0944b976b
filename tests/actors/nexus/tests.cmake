troupe_tests(nexus actors/nexus test_scenario troupe_nexus)
