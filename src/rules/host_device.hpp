// Marks a function that the CUDA kernels call too.
#pragma once

#ifdef __CUDACC__
#define NDPAD_HOST_DEVICE __host__ __device__
#else
#define NDPAD_HOST_DEVICE
#endif
