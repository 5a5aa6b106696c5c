# clrun::compiled is built by the project that links it, so that it shares that project's compiler and flags.
function(_clrun_add_compiled source)
  if(TARGET clrun_compiled)
    return()
  endif()
  add_library(clrun_compiled STATIC EXCLUDE_FROM_ALL "${source}")
  add_library(clrun::compiled ALIAS clrun_compiled)
  set_target_properties(clrun_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(clrun_compiled PUBLIC CLRUN_COMPILED)
  target_link_libraries(clrun_compiled PUBLIC clrun::clrun)
endfunction()

# clrun_embed_kernels(<target> <file>... [BASE_DIR <folder>] [INCLUDE_DIRS <folder>...])
function(clrun_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" BASE_DIR INCLUDE_DIRS)
  if(NOT TARGET ${target} OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "clrun_embed_kernels() needs an existing target, then at least one kernel file")
  endif()
  get_filename_component(base "${arg_BASE_DIR}" ABSOLUTE)

  set(paths "")
  foreach(name IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(path "${name}" ABSOLUTE BASE_DIR "${base}")
    list(APPEND paths "${path}")
  endforeach()
  set(include_dirs "")
  foreach(folder IN LISTS arg_INCLUDE_DIRS)
    get_filename_component(folder "${folder}" ABSOLUTE)
    file(RELATIVE_PATH folder "${base}" "${folder}")
    list(APPEND include_dirs "./${folder}")
  endforeach()

  string(MD5 id "${target};${ARGN}")
  set(symbol clrun_kernels_${id})
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/clrun_embedded/${id}")
  # Names reach the script through a file, where no shell can read them as anything but text.
  set(request "set(symbol ${symbol})\nset(base [==[${base}]==])\n")
  string(APPEND request "set(names [==[${arg_UNPARSED_ARGUMENTS}]==])\nset(include_dirs [==[${include_dirs}]==])\n")
  file(CONFIGURE OUTPUT "${stem}.cmake" CONTENT "@request@" @ONLY)

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clrunEmbed.cmake")
  add_custom_command(OUTPUT "${stem}.cpp"
    COMMAND "${CMAKE_COMMAND}" "-Dstem=${stem}" -P "${script}"
    DEPENDS ${paths} "${script}" "${stem}.cmake"
    DEPFILE "${stem}.d"
    COMMENT "Embedding kernels in ${target}"
    VERBATIM)
  # The rule is visible only in this folder, and the target may be of another.
  add_custom_target(${symbol} DEPENDS "${stem}.cpp")
  add_dependencies(${target} ${symbol})
  target_sources(${target} PRIVATE "${stem}.cpp")
  set_source_files_properties("${stem}.cpp" TARGET_DIRECTORY ${target}
    PROPERTIES GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES clrun::clrun)

  # Nothing refers to the generated object, so a linker would leave it in the archive.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    if(APPLE OR (WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 4))
      set(symbol _${symbol})
    endif()
    if(MSVC)
      target_link_options(${target} INTERFACE "LINKER:/INCLUDE:${symbol}")
    else()
      target_link_options(${target} INTERFACE "LINKER:-u,${symbol}")
    endif()
  endif()
endfunction()
