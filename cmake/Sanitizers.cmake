# One instrumented build serves the C++ tests, the Tcl tests and the fuzzers.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "NDPAD_SANITIZE needs Clang, for libFuzzer: set CMAKE_CXX_COMPILER=clang++")
endif()

add_compile_options(-O1 -UNDEBUG -gline-tables-only -fno-omit-frame-pointer
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
  # Kernels form addresses beside an array, and check them before use.
  -fno-sanitize=pointer-overflow
  # Tracing each comparison would make the kernels several times slower.
  -fno-sanitize-coverage=trace-cmp,indirect-calls)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined)

# With so much inlined and instrumented, optimising these would take longer than all the tests.
set_source_files_properties(src/cpu/copy/kernels.cpp src/cpu/gradient/kernels.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
