if(NDPAD_GTEST_SOURCE_DIR)
  add_subdirectory("${NDPAD_GTEST_SOURCE_DIR}" googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()

add_executable(ndpad_tests
  api_test.cpp
  compute_test.cpp
  copy_test.cpp
  crop_test.cpp
  gradient_test.cpp
  long_median_test.cpp
  halo_test.cpp
  memory_test.cpp
  numbers_test.cpp
  threads_test.cpp
  torch_dialect_test.cpp)
ndpad_internal(ndpad_tests)
target_link_libraries(ndpad_tests PRIVATE ndpad::ndpad GTest::gmock GTest::gtest_main)
add_test(NAME ndpad_tests COMMAND ndpad_tests)
add_subdirectory(cuda)
add_subdirectory(../fuzz fuzz)

# A program of its own, because it replaces operator new.
add_executable(ndpad_allocation_tests allocation_test.cpp)
ndpad_internal(ndpad_allocation_tests)
target_link_libraries(ndpad_allocation_tests PRIVATE ndpad::ndpad GTest::gtest_main)

# Only the code that threads share is instrumented. The linker takes the rest from the library.
set(shared_by_threads api/plan.cpp cpu/copy/copier.cpp cpu/memory.cpp cpu/threads.cpp)
list(TRANSFORM shared_by_threads PREPEND "${PROJECT_SOURCE_DIR}/src/")
add_executable(ndpad_thread_tests threads_test.cpp ${shared_by_threads})
ndpad_internal(ndpad_thread_tests)
set_target_properties(ndpad_thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(ndpad_thread_tests PRIVATE -O1 -g1 -fsanitize=thread)
target_link_options(ndpad_thread_tests PRIVATE -fsanitize=thread)
target_link_libraries(ndpad_thread_tests PRIVATE ndpad::ndpad GTest::gtest_main)
