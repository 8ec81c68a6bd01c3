// Writes the pieces of an output on this processor.
#pragma once

#include "plan/pieces.hpp"

namespace ndpad::cpu {

void run_pieces(const Pieces& pieces, std::byte* output);

}  // namespace ndpad::cpu
