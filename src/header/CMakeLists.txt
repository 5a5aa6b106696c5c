# The program that writes kernels' headers, for a cross build. It must run on the machine that builds, whatever the
# user's project is compiled for.
cmake_minimum_required(VERSION 3.20...4.0)
project(clrun_header LANGUAGES CXX)

find_package(Threads REQUIRED)
# Only the OpenCL headers are taken from these folders, which in a cross build hold another system's headers too.
foreach(folder IN ITEMS "${OPENCL_INCLUDE_DIR}" "${CLHPP_INCLUDE_DIR}")
  file(GLOB headers "${folder}/CL/*")
  foreach(header IN LISTS headers)
    if(NOT IS_DIRECTORY "${header}")
      configure_file("${header}" CL/ COPYONLY)
    endif()
  endforeach()
endforeach()

add_executable(clrun_header main.cpp ../loader.cpp)
# The expression keeps Visual Studio and Xcode from adding a folder for the configuration.
set_target_properties(clrun_header PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>" CXX_VISIBILITY_PRESET hidden)
target_compile_features(clrun_header PRIVATE cxx_std_17)
target_compile_definitions(clrun_header PRIVATE CLRUN_DYNAMIC_LOADER)
target_include_directories(clrun_header PRIVATE "${CLRUN_INCLUDE_DIR}")
target_include_directories(clrun_header SYSTEM PRIVATE "${PROJECT_BINARY_DIR}")
target_link_libraries(clrun_header PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(MSVC)
  target_compile_options(clrun_header PRIVATE /bigobj)
elseif(MINGW)
  target_compile_options(clrun_header PRIVATE -Wa,-mbig-obj)
  target_link_options(clrun_header PRIVATE -municode)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  target_link_libraries(clrun_header PRIVATE stdc++fs)
endif()
