# Sets NDPAD_HIGHWAY_INCLUDE_DIR. Only Highway's headers are used (see src/cpu/highway.hpp).

find_path(NDPAD_HIGHWAY_INCLUDE_DIR hwy/highway.h DOC "The folder that holds hwy/highway.h")

if(NOT NDPAD_HIGHWAY_INCLUDE_DIR)
  set(release 1.2.0)
  set(checksum 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
  set(archive "${PROJECT_BINARY_DIR}/highway-${release}.tar.gz")
  message(STATUS "Highway is not installed: downloading ${release}")
  file(DOWNLOAD "https://github.com/google/highway/archive/refs/tags/${release}.tar.gz" "${archive}"
       INACTIVITY_TIMEOUT 30 TLS_VERIFY ON)
  file(SHA256 "${archive}" downloaded)
  if(NOT downloaded STREQUAL checksum)
    message(FATAL_ERROR
      "ndpad needs Highway 1.0.3 or later, and could not download it. Install libhwy-dev "
      "(Debian, Ubuntu), libhwy (conda-forge) or highway (Homebrew), or set "
      "NDPAD_HIGHWAY_INCLUDE_DIR to the folder that holds hwy/highway.h.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${PROJECT_BINARY_DIR}")
  set(NDPAD_HIGHWAY_INCLUDE_DIR "${PROJECT_BINARY_DIR}/highway-${release}"
      CACHE PATH "The folder that holds hwy/highway.h" FORCE)
endif()
