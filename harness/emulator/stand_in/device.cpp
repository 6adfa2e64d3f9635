// Devices, streams and events. All work is done by the time its call returns, so nothing here ever waits.
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "device_limits.h"
#include "hip_api.h"
#include "memory.h"
#include "process.h"

using namespace stand_in;

namespace {

thread_local int current_device = 0;
thread_local Error last_error = success;

// The figures of an MI210, so that rocFFT plans as it would for one.
constexpr int multiprocessor_count = 104, threads_in_warp = 64, most_blocks = 0x7fffffff;

int device_count() { return atoi(setting("FFTCHECK_EMULATED_DEVICES").c_str()); }

Error describe_device(char* properties, const PropertyPlaces& places) {
    const auto put = [&](size_t place, auto value) { memcpy(properties + place, &value, sizeof value); };
    memset(properties, 0, places.size);
    strcpy(properties, "emulated gfx90a (CPU stand-in)");
    strcpy(properties + places.architecture, "gfx90a");
    put(places.total_memory, total_memory());
    put(places.shared_bytes_in_block, size_t(shared_bytes));
    put(places.shared_bytes_in_multiprocessor, size_t(shared_bytes));
    put(places.threads_in_block, int(max_threads));
    put(places.multiprocessors, multiprocessor_count);
    put(places.warp_size, threads_in_warp);
    for (int axis = 0; axis < 3; axis++) {
        put(places.block_size + axis * sizeof(int), int(max_threads));
        put(places.grid_size + axis * sizeof(int), most_blocks);
    }
    return success;
}

Error create(Handle* handle) {
    *handle = malloc(1);
    return *handle ? success : noted(out_of_memory);
}

Error destroy(Handle handle) {
    free(handle);
    return success;
}

}  // namespace

Error stand_in::noted(Error error) { return last_error = error; }

extern "C" {

Error hipRuntimeGetVersion(int* version) {
    *version = atoi(setting("FFTCHECK_EMULATED_HIP").c_str());
    return success;
}

Error hipGetDeviceCount(int* count) {
    *count = device_count();
    return success;
}

Error hipGetDevice(int* device) {
    *device = current_device;
    return success;
}

Error hipSetDevice(int device) {
    if (device < 0 || device >= device_count()) return noted(invalid_device);
    current_device = device;
    return success;
}

Error hipGetDeviceProperties(char* properties, int) { return describe_device(properties, properties_of_hip_5); }
Error hipGetDevicePropertiesR0600(char* properties, int) { return describe_device(properties, properties_since_hip_6); }

Error hipDeviceGetAttribute(int* value, int attribute, int) {
    switch (attribute) {
        case integrated: *value = 1; break;  // its memory is the host's
        case shared_bytes_in_block:
        case shared_bytes_in_multiprocessor: *value = shared_bytes; break;
        case threads_in_block: *value = max_threads; break;
        case multiprocessors: *value = multiprocessor_count; break;
        case warp_size: *value = threads_in_warp; break;
        default: return noted(invalid_value);
    }
    return success;
}

Error hipDeviceSynchronize() { return success; }

Error hipStreamCreate(Handle* stream) { return create(stream); }
Error hipStreamCreateWithFlags(Handle* stream, unsigned) { return create(stream); }
Error hipStreamDestroy(Handle stream) { return destroy(stream); }
Error hipStreamSynchronize(Handle) { return success; }

Error hipLaunchHostFunc(Handle, void (*function)(void*), void* argument) {
    function(argument);
    return success;
}

Error hipEventCreate(Handle* event) { return create(event); }
Error hipEventDestroy(Handle event) { return destroy(event); }
Error hipEventRecord(Handle, Handle) { return success; }
Error hipEventSynchronize(Handle) { return success; }
Error hipEventElapsedTime(float*, Handle, Handle) { return noted(not_supported); }

Error hipPeekAtLastError() { return last_error; }
Error hipGetLastError() { return std::exchange(last_error, success); }

const char* hipGetErrorName(int error) {
    switch (error) {
        case success: return "hipSuccess";
        case invalid_value: return "hipErrorInvalidValue";
        case out_of_memory: return "hipErrorOutOfMemory";
        case invalid_configuration: return "hipErrorInvalidConfiguration";
        case invalid_device: return "hipErrorInvalidDevice";
        case invalid_image: return "hipErrorInvalidImage";
        case not_found: return "hipErrorNotFound";
        case not_supported: return "hipErrorNotSupported";
        default: return "hipErrorUnknown";
    }
}

const char* hipGetErrorString(int error) { return hipGetErrorName(error); }
}
