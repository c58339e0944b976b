# What `cmake --install` and the packages hold: the program, the library and the notices.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What these declare keeps working in every later release, so a header is added to the list only on purpose.
install(FILES runtime/troupe.hpp runtime/testing/testing.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/troupe)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/public_headers.txt)
file(STRINGS cmake/public_headers.txt public_headers)
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/troupe/${folder})
endforeach()

foreach(layer base config k8s sim core runtime testing)
  set_target_properties(troupe_${layer} PROPERTIES EXPORT_NAME ${layer})
  install(TARGETS troupe_${layer} EXPORT troupe INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
set_target_properties(troupe_runtime PROPERTIES EXPORT_NAME troupe)
install(TARGETS troupe)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/troupe)
write_basic_package_version_file(troupeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT troupe NAMESPACE troupe:: FILE targets.cmake DESTINATION ${config_folder})
install(FILES cmake/troupeConfig.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/troupeConfigVersion.cmake
  DESTINATION ${config_folder})
install(FILES runtime/cli/completion.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME troupe)
install(FILES README.md ${PROJECT_BINARY_DIR}/THIRD-PARTY-NOTICES DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Troupe project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A C++ runtime for Kubernetes controllers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The troupe program, and the library for writing controllers of your own.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
