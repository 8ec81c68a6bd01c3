cmake_minimum_required(VERSION 3.21)
project(ndpad_example LANGUAGES CXX)

if(NOT TARGET ndpad::ndpad)
  find_package(ndpad REQUIRED)
endif()

add_executable(ndpad_example main.cpp)
target_link_libraries(ndpad_example PRIVATE ndpad::ndpad)
