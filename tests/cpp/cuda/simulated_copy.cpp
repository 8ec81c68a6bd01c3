// The kernels that move cells, compiled for the simulator.
#include "simulator.hpp"

#include "cuda/kernels/copy.cu"
#include "cuda/kernels/fold.cu"
#include "cuda/kernels/pieces.cu"
