// Writes the pieces of an output on a GPU.
#pragma once

#include <functional>

#include "cuda/executable.hpp"
#include "plan/pieces.hpp"

namespace ndpad::cuda {

// Where maps_each_axis() holds, one launch takes as many pieces as its parameters can describe.
// Otherwise each piece has the launches of its pad.
void run_pieces(const Pieces& pieces, std::byte* output, Stream stream, const Tuning& tuning = {});

// Lends `work` memory from the stream's pool, for what it queues on that stream.
void with_scratch(std::int64_t bytes, Stream stream, const std::function<void(void*)>& work);

}  // namespace ndpad::cuda
