# What the library needs. An installed Troupe reads this file too.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "GCC ${CMAKE_CXX_COMPILER_VERSION} frees temporaries in co_await expressions twice. "
                      "Use clang 19: -DCMAKE_CXX_COMPILER=clang++-19")
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(simdjson REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(prometheus-cpp REQUIRED)

foreach(troupe_library caf_core lz4)
  if(NOT TARGET troupe::${troupe_library})
    find_library(TROUPE_${troupe_library}_FILE ${troupe_library} REQUIRED)
    add_library(troupe::${troupe_library} UNKNOWN IMPORTED)
    set_target_properties(troupe::${troupe_library} PROPERTIES IMPORTED_LOCATION ${TROUPE_${troupe_library}_FILE})
  endif()
endforeach()
