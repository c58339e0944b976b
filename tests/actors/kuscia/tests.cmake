troupe_tests(kuscia actors/kuscia test_scenario troupe_kuscia)
