# Defines the option NDPAD_CUDA. If it is on, enables the language and finds CUDA::cudart_static.

# Kernel parameters above 4 KiB need 12.1.
set(oldest_cuda 12.1)

if(NOT DEFINED NDPAD_CUDA AND NOT CMAKE_CROSSCOMPILING)
  find_package(CUDAToolkit ${oldest_cuda} QUIET)
  if(CUDAToolkit_FOUND)
    # An nvcc that rejects the host's compiler must not stop the build for the CPU.
    include(CheckLanguage)
    check_language(CUDA)
  endif()
  if(CUDAToolkit_FOUND AND CMAKE_CUDA_COMPILER)
    set(has_nvcc ON)
  else()
    message(STATUS "Found no working nvcc ${oldest_cuda} or later on the PATH: building without CUDA")
  endif()
endif()
option(NDPAD_CUDA "Build the CUDA back end" ${has_nvcc})

if(NDPAD_CUDA)
  find_package(CUDAToolkit ${oldest_cuda} REQUIRED)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  enable_language(CUDA)
  # CMake knows this flag from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
