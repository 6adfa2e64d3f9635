// The part of CUDA's driver API that this runtime calls. It is spelled out here and looked up at run time, so that the
// runtime builds with neither a GPU nor a toolkit. A test holds each number against NVIDIA's header.
#pragma once
#include "runtime.h"

namespace stand_in::cuda {

enum Number {
    deinitialized = 4,
    invalid_address_space = 717,
    invalid_pc = 718,

    capability_major = 75,
    capability_minor = 76,
    most_shared_bytes = 97,  // in a block, for a kernel that asks

    pointer_memory_type = 2,

    static_shared_bytes = 1,
    most_dynamic_shared_bytes = 8,
};

struct Device {
    std::string name, architecture;
    size_t total_bytes;
    int shared_bytes;
};

// Valid once `start` has succeeded.
const Device& device();

// Null if the driver has none of that name. It makes the context the calling thread's.
void* driver_function(const char* name);

// Where the two have an error in common, they give it the same number.
Error as_hip(int result, const char* function);

// For a failure that is expected. Arguments must have the very types that the function takes.
template <class... Arguments>
int attempt(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(driver_function(name));
    return function ? function(arguments...) : not_found;
}

template <class... Arguments>
Error call(const char* name, Arguments... arguments) {
    return as_hip(attempt(name, arguments...), name);
}

}  // namespace stand_in::cuda
