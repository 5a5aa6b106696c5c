# Finds what clrun needs, for this project and for its installed package.
# Sets clrun_MISSING to a message that names whatever is not there.

find_package(Threads QUIET)
find_package(OpenCL QUIET)
find_path(CLRUN_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} DOC "The folder that holds CL/opencl.hpp")

set(clrun_MISSING "")
if(NOT Threads_FOUND)
  string(APPEND clrun_MISSING "clrun needs a thread library.\n")
endif()
if(NOT OpenCL_FOUND AND NOT (CLRUN_DYNAMIC_LOADER AND OpenCL_INCLUDE_DIR))
  string(APPEND clrun_MISSING
    "clrun needs the OpenCL headers and ICD loader (Debian and Ubuntu: opencl-c-headers ocl-icd-opencl-dev).\n")
endif()
if(NOT CLRUN_CLHPP_INCLUDE_DIR)
  string(APPEND clrun_MISSING
    "clrun needs CL/opencl.hpp from OpenCL-CLHPP (Debian and Ubuntu: opencl-clhpp-headers). "
    "If you have it, set CLRUN_CLHPP_INCLUDE_DIR.\n")
endif()
