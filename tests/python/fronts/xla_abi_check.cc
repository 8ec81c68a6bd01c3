// Compiles only if xla_abi.hpp agrees with the header of the installed jaxlib.
#include "xla/ffi/api/c_api.h"
#include "xla_abi.hpp"

namespace ndpad::xla {

#define SAME(Ours, ours, Theirs, theirs)                                      \
  static_assert(offsetof(Ours, ours) == offsetof(XLA_FFI_##Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(XLA_FFI_##Theirs::theirs))
#define SAME_TYPE(ours, theirs) static_assert(int(Type::ours) == XLA_FFI_DataType_##theirs)

static_assert(Version{}.major == XLA_FFI_API_MAJOR && Version{}.minor <= XLA_FFI_API_MINOR);
static_assert(Extension::asks_for_metadata == XLA_FFI_Extension_Metadata);
static_assert(NewError{}.code == XLA_FFI_Error_Code_INTERNAL);
SAME(Version, major, Api_Version, major_version);
SAME(Version, minor, Api_Version, minor_version);
SAME(Metadata, version, Metadata, api_version);
SAME(Metadata, traits, Metadata, traits);
static_assert(offsetof(Extension, type) ==
              offsetof(XLA_FFI_Metadata_Extension, extension_base.type));
SAME(Api, version, Api, api_version);
SAME(Extension, metadata, Metadata_Extension, metadata);
SAME(Buffer, type, Buffer, dtype);
SAME(Buffer, data, Buffer, data);
SAME(Buffer, rank, Buffer, rank);
SAME(Buffer, sizes, Buffer, dims);
SAME(Text, data, ByteSpan, ptr);
SAME(Text, size, ByteSpan, len);
SAME(Array, size, Array, size);
SAME(Array, data, Array, data);
SAME(Buffers, count, Args, size);
SAME(Buffers, items, Args, args);
SAME(Buffers, items, Rets, rets);
SAME(Attributes, count, Attrs, size);
SAME(Attributes, items, Attrs, attrs);
SAME(NewError, message, Error_Create_Args, message);
SAME(NewError, code, Error_Create_Args, errc);
SAME(Query<void*>, context, Stream_Get_Args, ctx);
SAME(Query<void*>, value, Stream_Get_Args, stream);
SAME(Query<int>, value, DeviceOrdinal_Get_Args, device_ordinal);
SAME(Allocation, context, DeviceMemory_Allocate_Args, ctx);
SAME(Allocation, bytes, DeviceMemory_Allocate_Args, size);
SAME(Allocation, alignment, DeviceMemory_Allocate_Args, alignment);
SAME(Allocation, data, DeviceMemory_Allocate_Args, data);
SAME(Release, context, DeviceMemory_Free_Args, ctx);
SAME(Release, bytes, DeviceMemory_Free_Args, size);
SAME(Release, data, DeviceMemory_Free_Args, data);
SAME(Api, new_error, Api, XLA_FFI_Error_Create);
SAME(Api, get_stream, Api, XLA_FFI_Stream_Get);
SAME(Api, allocate, Api, XLA_FFI_DeviceMemory_Allocate);
SAME(Api, release, Api, XLA_FFI_DeviceMemory_Free);
SAME(Api, get_device, Api, XLA_FFI_DeviceOrdinal_Get);
SAME(CallFrame, api, CallFrame, api);
SAME(CallFrame, context, CallFrame, ctx);
SAME(CallFrame, arguments, CallFrame, args);
SAME(CallFrame, results, CallFrame, rets);
SAME(CallFrame, attributes, CallFrame, attrs);
SAME_TYPE(pred, PRED);
SAME_TYPE(s8, S8);
SAME_TYPE(s64, S64);
SAME_TYPE(u8, U8);
SAME_TYPE(u64, U64);
SAME_TYPE(f16, F16);
SAME_TYPE(f32, F32);
SAME_TYPE(f64, F64);
SAME_TYPE(c64, C64);
SAME_TYPE(bf16, BF16);
SAME_TYPE(c128, C128);

}  // namespace ndpad::xla
