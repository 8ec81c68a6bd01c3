// The kernels that work on lines, compiled for the simulator.
#include "simulator.hpp"

#include "cuda/kernels/formulas.cu"
#include "cuda/kernels/reduce.cu"
#include "cuda/kernels/select.cu"
