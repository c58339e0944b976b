file(GLOB stand_in_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/stand_in/*.cpp)
add_library(modelmesh_stand_in STATIC ${stand_in_sources})
target_include_directories(modelmesh_stand_in PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(modelmesh_stand_in PUBLIC troupe_modelmesh PRIVATE modelmesh_wire)
troupe_warnings(modelmesh_stand_in)

troupe_tests(modelmesh actors/modelmesh test_scenario modelmesh_stand_in)
troupe_program(stand_in_mesh bench/stand_in_mesh bench modelmesh_stand_in)
