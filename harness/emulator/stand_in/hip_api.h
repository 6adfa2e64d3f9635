// The part of HIP's binary interface that the stand-in implements. It is spelled out here so that the stand-in
// builds without ROCm's headers, and serves every ROCm. A test holds each number against the real headers.
#pragma once
#include <cstddef>

namespace stand_in {

enum Error {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    invalid_configuration = 9,
    invalid_device = 101,
    invalid_image = 200,
    not_found = 500,
    not_supported = 801,
};

enum Attribute {
    integrated = 16,
    threads_in_block = 56,
    multiprocessors = 63,
    shared_bytes_in_block = 74,
    warp_size = 87,
    shared_bytes_in_multiprocessor = 10002,
};

// Where the fields that rocFFT reads lie in hipDeviceProp_t, in bytes. The device's name comes first.
struct PropertyPlaces {
    size_t size, total_memory, shared_bytes_in_block, warp_size, threads_in_block, block_size, grid_size;
    size_t multiprocessors, architecture, shared_bytes_in_multiprocessor;
};
constexpr PropertyPlaces properties_of_hip_5{792, 256, 264, 276, 280, 284, 296, 336, 396, 376};
constexpr PropertyPlaces properties_since_hip_6{1472, 288, 296, 308, 320, 324, 336, 388, 1160, 1416};

// The first word of a launch's `extra` list, where the second is the buffer of packed arguments.
constexpr size_t launch_with_buffer = 1;

// Streams, events, modules and functions. Callers never look inside them.
using Handle = void*;

// Keeps an error for hipGetLastError, and returns it.
Error noted(Error error);

}  // namespace stand_in
