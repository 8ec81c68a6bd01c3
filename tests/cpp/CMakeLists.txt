if(NDPAD_GTEST_SOURCE_DIR)
  add_subdirectory("${NDPAD_GTEST_SOURCE_DIR}" googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()

add_executable(ndpad_tests
  api_test.cpp
  compute_test.cpp
  copy_test.cpp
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
