#include "cuda/kernels/fold_bricks.cuh"
#include "cuda/kernels/fold_rows.cuh"

namespace ndpad::cuda {

template <class Index>
Entry<FoldParameters<Index>> fold_entry(FoldKernel kernel, DType source, DType target) {
  Entry<FoldParameters<Index>> found;
  const auto same = [&]<class T>(std::type_identity<T>) { found = entry<FoldRows<T, T, Index>>(); };
  visit_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(source, same);
  // Where the two differ, one has 16 bits and the other is float.
  visit_float(source.size < target.size ? source : target,
              [&]<class T>(std::type_identity<T> type) {
                same(type);
                if (kernel == FoldKernel::bricks) found = entry<FoldBricks<T, Index>>();
                if (source.size < target.size) found = entry<FoldRows<T, Sum<T>, Index>>();
                if (source.size > target.size) found = entry<FoldRows<Sum<T>, T, Index>>();
              });
  return found;
}

template Entry<FoldParameters<Narrow>> fold_entry(FoldKernel, DType, DType);
template Entry<FoldParameters<Broad>> fold_entry(FoldKernel, DType, DType);

}  // namespace ndpad::cuda
