// The whole public interface of ndpad.
#pragma once

#include "ndpad/array.hpp"
#include "ndpad/batch.hpp"
#include "ndpad/device.hpp"
#include "ndpad/dims.hpp"
#include "ndpad/dtype.hpp"
#include "ndpad/error.hpp"
#include "ndpad/explain.hpp"
#include "ndpad/halo.hpp"
#include "ndpad/pad.hpp"
#include "ndpad/plan.hpp"
#include "ndpad/runtime.hpp"
#include "ndpad/scalar.hpp"
#include "ndpad/solve.hpp"
#include "ndpad/spec.hpp"
#include "ndpad/targets.hpp"
#include "ndpad/view.hpp"
