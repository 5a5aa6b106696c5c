include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/clrun")
install(DIRECTORY include/clrun TYPE INCLUDE)
install(TARGETS clrun EXPORT clrunTargets)
install(EXPORT clrunTargets NAMESPACE clrun:: DESTINATION "${package_dir}")
write_basic_package_version_file(clrunConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(cmake/clrunConfig.cmake.in clrunConfig.cmake @ONLY)
install(FILES
  cmake/clrunDependencies.cmake cmake/clrunEmbed.cmake cmake/clrunFunctions.cmake cmake/clrunTyped.cmake
  src/launching.cpp src/reading.cpp src/loader.cpp
  "${PROJECT_BINARY_DIR}/clrunConfig.cmake" "${PROJECT_BINARY_DIR}/clrunConfigVersion.cmake"
  DESTINATION "${package_dir}")

install(DIRECTORY src/header DESTINATION "${package_dir}")

file(RELATIVE_PATH includedir_from_pc "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(opencl_flags -lOpenCL)
if(APPLE)
  set(opencl_flags "-framework OpenCL")
endif()
configure_file(cmake/clrun.pc.in clrun.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/clrun.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
install(FILES LICENSE TYPE DOC)

if(top_level)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The clrun maintainers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_NAME libclrun-dev)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "opencl-clhpp-headers, ocl-icd-opencl-dev | opencl-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  if(NOT CLRUN_INSTALL_CLI)
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
    set(CPACK_PACKAGE_FILE_NAME clrun-${PROJECT_VERSION})
  endif()
  include(CPack)
endif()
