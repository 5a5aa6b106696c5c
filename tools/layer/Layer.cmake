# The OpenCL layer of "clrun run". It is built in the folder of the command, which looks for it there.
find_path(CLRUN_LAYER_INCLUDE_DIR CL/cl_layer.h HINTS ${OpenCL_INCLUDE_DIRS} DOC "The folder that holds CL/cl_layer.h")
if(NOT CLRUN_LAYER_INCLUDE_DIR)
  message(STATUS "Leaving out clrun run, which needs CL/cl_layer.h from the OpenCL headers of 2021 or later")
  return()
endif()

add_library(clrun_layer MODULE "${CMAKE_CURRENT_LIST_DIR}/layer.cpp" "${CMAKE_CURRENT_LIST_DIR}/below.cpp")
set_target_properties(clrun_layer PROPERTIES UNITY_BUILD OFF)
target_link_libraries(clrun_layer PRIVATE clrun::compiled ${CMAKE_DL_LIBS})
# It shares no symbol with a program that uses clrun itself, and brings no second loader into a program.
target_link_options(clrun_layer PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map,--as-needed,-z,nodelete")

file(RELATIVE_PATH from_command "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/clrun")
target_compile_definitions(clrun_cli PRIVATE "CLRUN_LAYER_FOLDER=\"${from_command}\"")
target_link_libraries(clrun_cli PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(clrun_cli clrun_layer)
if(CLRUN_INSTALL_CLI)
  install(TARGETS clrun_layer LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/clrun")
endif()
