find_package(Eigen3 3.4 REQUIRED NO_MODULE)
troupe_family(optimize Eigen3::Eigen)

# Unoptimised, Eigen is a hundred times slower, so the numerical files are optimised in every build.
file(GLOB numerical_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/search/*.cpp)
set_source_files_properties(${numerical_sources} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
