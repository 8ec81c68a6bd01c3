// Compiles only if exchange.hpp agrees with the dlpack.h of the installed PyTorch.
#include <ATen/dlpack.h>

#include <cstddef>

#include "exchange.hpp"

namespace ndpad::dlpack {

#define SAME(Ours, ours, Theirs, theirs)                            \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs{}.theirs))

static_assert(cpu == kDLCPU && cuda == kDLCUDA);
static_assert(int(Code::signed_integer) == kDLInt && int(Code::unsigned_integer) == kDLUInt);
static_assert(int(Code::floating) == kDLFloat && int(Code::bfloat) == kDLBfloat);
static_assert(int(Code::complex) == kDLComplex && int(Code::boolean) == kDLBool);
static_assert(sizeof(Tensor) == sizeof(DLTensor));
SAME(Tensor, data, DLTensor, data);
SAME(Tensor, device_type, DLTensor, device.device_type);
SAME(Tensor, device, DLTensor, device.device_id);
SAME(Tensor, rank, DLTensor, ndim);
SAME(Tensor, code, DLTensor, dtype.code);
SAME(Tensor, bits, DLTensor, dtype.bits);
SAME(Tensor, lanes, DLTensor, dtype.lanes);
SAME(Tensor, shape, DLTensor, shape);
SAME(Tensor, strides, DLTensor, strides);
SAME(Tensor, byte_offset, DLTensor, byte_offset);

// Older headers have no table, and their PyTorch offers none.
#if DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 2
SAME(Exchange, major, DLPackExchangeAPI, header.version.major);
SAME(Exchange, minor, DLPackExchangeAPI, header.version.minor);
SAME(Exchange, view, DLPackExchangeAPI, dltensor_from_py_object_no_sync);
SAME(Exchange, current_stream, DLPackExchangeAPI, current_work_stream);
#endif

}  // namespace ndpad::dlpack
