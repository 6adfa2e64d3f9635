#pragma once
#include <hip/hip_runtime_api.h>

#include "kernel_abi.h"

namespace stand_in {

// The code to run for a launch of so many threads. Not for two host threads at once.
Entry entry_for(hipFunction_t function, size_t threads);

}  // namespace stand_in
