// Devices, streams and events. All work is done by the time its call returns, so nothing here ever waits.
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <cstring>

#include "device_limits.h"

namespace {

thread_local int current_device = 0;

int device_count() {
    const char* count = getenv("FFTCHECK_EMULATED_DEVICES");
    return count ? atoi(count) : 1;
}

template <class Handle>
hipError_t create(Handle* handle) {
    *handle = static_cast<Handle>(malloc(1));
    return *handle ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t destroy(void* handle) {
    free(handle);
    return hipSuccess;
}

}  // namespace

extern "C" {

hipError_t hipRuntimeGetVersion(int* version) {
    *version = HIP_VERSION;
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
    *count = device_count();
    return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    if (device < 0 || device >= device_count()) return hipErrorInvalidDevice;
    current_device = device;
    return hipSuccess;
}

// The figures of an MI210, so that rocFFT plans as it would for one.
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
    *properties = {};
    strcpy(properties->name, "emulated gfx90a (CPU stand-in)");
    strcpy(properties->gcnArchName, "gfx90a");
    size_t unused;
    (void)hipMemGetInfo(&unused, &properties->totalGlobalMem);
    properties->sharedMemPerBlock = stand_in::shared_bytes;
    properties->maxSharedMemoryPerMultiProcessor = stand_in::shared_bytes;
    properties->maxThreadsPerBlock = stand_in::max_threads;
    properties->multiProcessorCount = 104;
    properties->warpSize = 64;
    for (int axis = 0; axis < 3; axis++) {
        properties->maxThreadsDim[axis] = stand_in::max_threads;
        properties->maxGridSize[axis] = 0x7fffffff;
    }
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
    hipDeviceProp_t properties;
    (void)hipGetDeviceProperties(&properties, device);
    switch (attribute) {
        case hipDeviceAttributeMaxSharedMemoryPerBlock:
        case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor: *value = stand_in::shared_bytes; break;
        case hipDeviceAttributeMaxThreadsPerBlock: *value = properties.maxThreadsPerBlock; break;
        case hipDeviceAttributeMultiprocessorCount: *value = properties.multiProcessorCount; break;
        case hipDeviceAttributeWarpSize: *value = properties.warpSize; break;
        default: return hipErrorInvalidValue;
    }
    return hipSuccess;
}

hipError_t hipDeviceSynchronize() { return hipSuccess; }
hipError_t hipPeekAtLastError() { return hipSuccess; }

hipError_t hipStreamCreate(hipStream_t* stream) { return create(stream); }
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) { return create(stream); }
hipError_t hipStreamDestroy(hipStream_t stream) { return destroy(stream); }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }

hipError_t hipLaunchHostFunc(hipStream_t, hipHostFn_t function, void* argument) {
    function(argument);
    return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) { return create(event); }
hipError_t hipEventDestroy(hipEvent_t event) { return destroy(event); }
hipError_t hipEventRecord(hipEvent_t, hipStream_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
hipError_t hipEventElapsedTime(float*, hipEvent_t, hipEvent_t) { return hipErrorNotSupported; }

const char* hipGetErrorName(hipError_t error) {
#define NAME(error) \
    case error: return #error
    switch (error) {
        NAME(hipSuccess);
        NAME(hipErrorInvalidValue);
        NAME(hipErrorOutOfMemory);
        NAME(hipErrorInvalidConfiguration);
        NAME(hipErrorInvalidDevice);
        NAME(hipErrorInvalidImage);
        NAME(hipErrorNotFound);
        NAME(hipErrorNotSupported);
        default: return "hipErrorUnknown";
    }
#undef NAME
}

const char* hipGetErrorString(hipError_t error) { return hipGetErrorName(error); }
}
