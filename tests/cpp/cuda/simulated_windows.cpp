// The kernels for windows, compiled for the simulator.
#include "simulator.hpp"

#include "cuda/kernels/windows.cu"
