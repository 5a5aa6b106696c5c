include("${CMAKE_CURRENT_LIST_DIR}/clrunTyped.cmake")

# These belong to the project that uses clrun, so they are left out of the installed target.
function(_clrun_link_dependencies target loader_source)
  set(folders "${CLRUN_CLHPP_INCLUDE_DIR}")
  set(libraries OpenCL::OpenCL)
  if(CLRUN_DYNAMIC_LOADER)
    list(APPEND folders "${OpenCL_INCLUDE_DIR}")
    set(libraries clrun_loader)
    target_compile_definitions(${target} INTERFACE "$<BUILD_INTERFACE:CLRUN_DYNAMIC_LOADER>")
  endif()
  if(CLRUN_DYNAMIC_LOADER AND NOT TARGET clrun_loader)
    add_library(clrun_loader STATIC EXCLUDE_FROM_ALL "${loader_source}")
    # Hidden, or the real loader's calls to its own functions would come back here.
    set_target_properties(clrun_loader PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
    target_compile_features(clrun_loader PRIVATE cxx_std_17)
    target_include_directories(clrun_loader PRIVATE "$<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>")
    target_include_directories(clrun_loader SYSTEM PRIVATE ${folders})
    target_link_libraries(clrun_loader PRIVATE ${CMAKE_DL_LIBS})
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
    list(APPEND libraries stdc++fs)
  endif()
  foreach(folder IN LISTS folders)
    target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
  endforeach()
  foreach(library IN LISTS libraries)
    target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:${library}>")
  endforeach()
endfunction()

# clrun::compiled is built by the project that links it, so that it shares that project's compiler and flags.
function(_clrun_add_compiled folder)
  if(TARGET clrun_compiled)
    return()
  endif()
  add_library(clrun_compiled STATIC EXCLUDE_FROM_ALL "${folder}/launching.cpp" "${folder}/reading.cpp")
  add_library(clrun::compiled ALIAS clrun_compiled)
  set_target_properties(clrun_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_compile_definitions(clrun_compiled PUBLIC CLRUN_COMPILED)
  # The assembler then runs beside the compiler, and not after it.
  target_compile_options(clrun_compiled PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-pipe>")
  target_link_libraries(clrun_compiled PUBLIC clrun::clrun)
endfunction()

# clrun_embed_kernels(<target> <file>... [BASE_DIR <folder>] [INCLUDE_DIRS <folder>...] [DEPENDS <target or file>...])
function(clrun_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" BASE_DIR "INCLUDE_DIRS;DEPENDS")
  if(NOT TARGET ${target} OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "clrun_embed_kernels() needs an existing target, then at least one kernel file")
  endif()
  get_filename_component(base "${arg_BASE_DIR}" ABSOLUTE)
  string(MD5 id "${target};${ARGN}")
  _clrun_embed(${target} ${id} "${base}" "${arg_UNPARSED_ARGUMENTS}" "${arg_INCLUDE_DIRS}" DEPENDS ${arg_DEPENDS})
endfunction()

# What add_dependencies() puts before a target may write the headers of its kernels, so it comes before those too.
function(_clrun_inherit_dependencies rule target)
  get_property(earlier TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  list(FILTER earlier EXCLUDE REGEX "^clrun_kernels_")
  if(earlier)
    add_dependencies(${rule} ${earlier})
  endif()
endfunction()

# Further arguments go to the front of the rule's add_custom_command().
function(_clrun_embed target id base names folders)
  set(paths "")
  foreach(name IN LISTS names)
    get_filename_component(path "${name}" ABSOLUTE BASE_DIR "${base}")
    if(IS_DIRECTORY "${path}" OR (name MATCHES "[*]" AND NOT EXISTS "${path}"))
      message(WARNING "clrun_embed_kernels() takes files, and '${name}' is none; list each, as with file(GLOB)")
    endif()
    list(APPEND paths "${path}")
  endforeach()
  set(include_dirs "")
  foreach(folder IN LISTS folders)
    get_filename_component(folder "${folder}" ABSOLUTE)
    file(RELATIVE_PATH folder "${base}" "${folder}")
    list(APPEND include_dirs "./${folder}")
  endforeach()

  set(symbol clrun_kernels_${id})
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/clrun_embedded/${id}")
  # Names reach the script through a file, where no shell can read them as anything but text.
  set(request "set(symbol ${symbol})\nset(base [==[${base}]==])\n")
  string(APPEND request "set(names [==[${names}]==])\nset(include_dirs [==[${include_dirs}]==])\n")
  file(CONFIGURE OUTPUT "${stem}.cmake" CONTENT "@request@" @ONLY)

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clrunEmbed.cmake")
  add_custom_command(OUTPUT "${stem}.cpp" ${ARGN}
    COMMAND "${CMAKE_COMMAND}" "-Dstem=${stem}" -P "${script}"
    DEPENDS ${paths} "${script}" "${stem}.cmake"
    DEPFILE "${stem}.d"
    COMMENT "Embedding kernels in ${target}"
    VERBATIM)
  # The rule is visible only in this folder, and the target may be of another.
  add_custom_target(${symbol} DEPENDS "${stem}.cpp")
  add_dependencies(${target} ${symbol})
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL _clrun_inherit_dependencies ${symbol} ${target})")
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
