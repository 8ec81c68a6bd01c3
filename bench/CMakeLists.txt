add_library(copy_floor MODULE consumer.cpp copy_floor.cpp native.cpp)
ndpad_internal(copy_floor)
target_link_libraries(copy_floor PRIVATE ndpad::ndpad)
