include(CMakeFindDependencyMacro)
find_dependency(Threads)
if(@NDPAD_CUDA@)
  # For the static runtime.
  find_dependency(CUDAToolkit @CUDAToolkit_VERSION_MAJOR@.@CUDAToolkit_VERSION_MINOR@)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/ndpad-targets.cmake")
