#include "ndpad/halo.hpp"

#include "api/plan_cache.hpp"
#include "plan/request.hpp"

namespace ndpad {

Plan halo_plan(const Layout& array, const Spec& spec, Device device) {
  return cached_plan({Operation::halo, array, spec, array, device});
}

void fill_halo(const View& array, const Spec& spec) {
  halo_plan(array.layout, spec).run({.output = array.data});
}

void cuda::fill_halo(const View& array, const Spec& spec, Stream stream) {
  halo_plan(array.layout, spec, Device::cuda).run({.output = array.data}, stream);
}

}  // namespace ndpad
