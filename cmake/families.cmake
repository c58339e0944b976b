# Each family declares its target in actors/NAME/family.cmake, along with the libraries that it alone needs.

troupe_precompiled(family_headers cmake/precompiled.hpp troupe_runtime)
if(NOT TROUPE_OPTIMISE_FAMILIES)
  target_compile_options(family_headers PRIVATE -O0)
endif()

# Makes troupe_NAME of actors/NAME. Further arguments are the libraries that it links privately.
macro(troupe_family name)
  troupe_layer(${name} actors/${name} PUBLIC troupe_runtime PRIVATE ${ARGN})
  target_precompile_headers(troupe_${name} REUSE_FROM family_headers)
  if(NOT TROUPE_OPTIMISE_FAMILIES)
    target_compile_options(troupe_${name} PRIVATE -O0)
  endif()
  list(APPEND troupe_families troupe_${name})
endmacro()

file(GLOB family_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/actors/*/family.cmake)
foreach(file IN LISTS family_files)
  include(${file})
endforeach()
