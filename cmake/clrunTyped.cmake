# Gives the path of the program that writes headers, and the target that builds it, if any.
function(_clrun_header_program program_variable target_variable)
  set(CLRUN_COMMAND "" CACHE FILEPATH "A clrun command for clrun_add_kernels() to run, in place of building its own")
  if(CLRUN_COMMAND)
    set(${program_variable} "${CLRUN_COMMAND}" PARENT_SCOPE)
    return()
  elseif(TARGET clrun_cli AND NOT CMAKE_CROSSCOMPILING)
    set(${program_variable} "$<TARGET_FILE:clrun_cli>" PARENT_SCOPE)
    set(${target_variable} clrun_cli PARENT_SCOPE)
    return()
  endif()

  get_property(source GLOBAL PROPERTY CLRUN_SOURCE_DIR)
  if(NOT CMAKE_CROSSCOMPILING)
    if(NOT TARGET clrun_header)
      # As an object library, it compiles while clrun::compiled does, and waits for that only to link.
      add_library(clrun_header_main OBJECT EXCLUDE_FROM_ALL "${source}/header/main.cpp")
      target_compile_definitions(clrun_header_main PRIVATE CLRUN_COMPILED)
      target_link_libraries(clrun_header_main PRIVATE clrun::clrun)
      add_executable(clrun_header EXCLUDE_FROM_ALL $<TARGET_OBJECTS:clrun_header_main>)
      target_link_libraries(clrun_header PRIVATE clrun::compiled $<$<BOOL:${MINGW}>:-municode>)
    endif()
    set(${program_variable} "$<TARGET_FILE:clrun_header>" PARENT_SCOPE)
    set(${target_variable} clrun_header PARENT_SCOPE)
    return()
  endif()

  # In a cross build it is a project of its own, for the machine that builds.
  set(folder "${CMAKE_BINARY_DIR}/clrun_header")
  set(program "${folder}/clrun_header")
  if(CMAKE_HOST_WIN32)
    string(APPEND program .exe)
  endif()
  set(${program_variable} "${program}" PARENT_SCOPE)
  set(${target_variable} clrun_header_program PARENT_SCOPE)
  if(TARGET clrun_header_program)
    return()
  endif()

  get_property(include GLOBAL PROPERTY CLRUN_INCLUDE_DIR)
  set(environment --unset=CXX --unset=CXXFLAGS --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE --unset=CMAKE_BUILD_TYPE)
  file(GLOB_RECURSE inputs "${source}/header/*" "${include}/clrun/*")
  add_custom_command(OUTPUT "${program}"
    COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${CMAKE_COMMAND}" -S "${source}/header" -B "${folder}" --log-level=WARNING
      -G "${CMAKE_GENERATOR}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" "-DCLRUN_INCLUDE_DIR=${include}"
      "-DOPENCL_INCLUDE_DIR=${OpenCL_INCLUDE_DIR}" "-DCLHPP_INCLUDE_DIR=${CLRUN_CLHPP_INCLUDE_DIR}"
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "${CMAKE_COMMAND}" --build "${folder}"
    COMMAND "${CMAKE_COMMAND}" -E touch_nocreate "${program}"
    DEPENDS ${inputs}
    COMMENT "Building the program that writes kernels' headers"
    VERBATIM)
  add_custom_target(clrun_header_program DEPENDS "${program}")
endfunction()

# clrun_add_kernels(<target> <file>... [BASE_DIR <folder>] [INCLUDE_DIRS <folder>...] [DEFINES <name>[=<value>]...]
#                   [TYPES <macro>=<type>,<type>...] [DEPENDS <target or file>...]
#                   [FLAGS <flag>...] [NAMESPACE <name>] [CHECK_WITH clang|driver|parser|none] [ALLOW_RACES])
function(clrun_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg ALLOW_RACES "BASE_DIR;NAMESPACE;CHECK_WITH" "INCLUDE_DIRS;DEFINES;TYPES;DEPENDS;FLAGS")
  if(NOT TARGET ${target} OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "clrun_add_kernels() needs an existing target, then at least one kernel file")
  endif()
  get_filename_component(base "${arg_BASE_DIR}" ABSOLUTE)

  set(options ${arg_FLAGS})
  foreach(folder IN LISTS arg_INCLUDE_DIRS)
    get_filename_component(folder "${folder}" ABSOLUTE)
    list(APPEND options "-I${folder}")
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    string(REGEX REPLACE "^-D" "" define "${define}")
    string(REPLACE ";" "$<SEMICOLON>" define "${define}")
    list(APPEND options -D "${define}")
  endforeach()
  foreach(types IN LISTS arg_TYPES)
    list(APPEND options --types "${types}")
  endforeach()
  if(DEFINED arg_NAMESPACE)
    list(APPEND options --namespace "${arg_NAMESPACE}")
  endif()
  if(DEFINED arg_CHECK_WITH)
    list(APPEND options --check-with "${arg_CHECK_WITH}")
  endif()
  if(arg_ALLOW_RACES)
    list(APPEND options --allow-races)
  endif()

  _clrun_header_program(program program_target)
  set(folder "${CMAKE_BINARY_DIR}/clrun_kernels/${target}")
  file(MAKE_DIRECTORY "${folder}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  foreach(name IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(path "${name}" ABSOLUTE BASE_DIR "${base}")
    get_filename_component(header "${name}.hpp" NAME)
    string(MD5 id "${PROJECT_NAME};${target};${header}")
    if(TARGET clrun_kernels_${id})
      message(FATAL_ERROR "clrun_add_kernels(): two files of ${target} would both give ${header}; rename one")
    endif()
    file(RELATIVE_PATH embedded_as "${base}" "${path}")
    # Make would not notice other options, but for this file.
    file(GENERATE OUTPUT "${folder}/${header}.options" CONTENT "${options}")
    _clrun_embed(${target} ${id} "${base}" "${name}" "${arg_INCLUDE_DIRS}"
      COMMAND "${program}" header "${path}" -o "${folder}/${header}" ${options}
        --embedded-as "${embedded_as}" --embedded-by "${CMAKE_CURRENT_BINARY_DIR}/clrun_embedded/${id}"
      BYPRODUCTS "${folder}/${header}"
      DEPENDS "${program}" "${folder}/${header}.options" ${arg_DEPENDS})
    if(program_target)
      add_dependencies(clrun_kernels_${id} ${program_target})
    endif()
  endforeach()
endfunction()
