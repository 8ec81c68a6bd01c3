// Memory of the first GPU, for fronts that have no framework to allocate it.
#pragma once

#include <cstdint>
#include <memory>

namespace ndpad::cuda {

// Made and freed in the order of the default stream.
std::shared_ptr<void> make_buffer(std::int64_t bytes);

// Between the host and the GPU, after the default stream's work.
void copy_and_wait(void* target, const void* source, std::int64_t bytes);

}  // namespace ndpad::cuda
