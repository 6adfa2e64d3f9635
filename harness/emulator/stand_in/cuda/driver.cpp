#include "driver.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

#include "nvrtc.h"
#include "process.h"

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

// Never destroyed: rocFFT calls the runtime from its own static destructors.
struct Driver {
    void* library = nullptr;
    Handle context = nullptr;
    Device device;
    std::string failure;

    Driver() {
        if (!(library = dlopen("libcuda.so.1", RTLD_NOW))) failure = std::string("no NVIDIA driver: ") + dlerror();
        else if (!dlsym(library, "cuFuncGetParamInfo")) failure = "the NVIDIA driver is older than CUDA 12.4";
        else if (const int result = open_first_device()) failure = "no NVIDIA GPU: " + name_of(result);
        else failure = why_no_nvrtc();
    }

    template <class... Arguments>
    int plainly(const char* name, Arguments... arguments) {
        return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
    }

    int open_first_device() {
        int first, major = 0, minor = 0;
        if (const int result = plainly("cuInit", 0u)) return result;
        if (const int result = plainly("cuDeviceGet", &first, 0)) return result;
        if (const int result = plainly("cuDevicePrimaryCtxRetain", &context, first)) return result;

        char name[128] = "";
        plainly("cuDeviceGetName", name, int(sizeof name), first);
        plainly("cuDeviceTotalMem_v2", &device.total_bytes, first);
        plainly("cuDeviceGetAttribute", &device.shared_bytes, most_shared_bytes, first);
        plainly("cuDeviceGetAttribute", &major, capability_major, first);
        plainly("cuDeviceGetAttribute", &minor, capability_minor, first);
        device.name = name;
        device.architecture = "sm_" + std::to_string(10 * major + minor);
        // The setting lets a test pose as a smaller GPU.
        if (const int fewer = atoi(setting("FFTCHECK_EMULATED_SHARED_BYTES").c_str()))
            device.shared_bytes = std::min(device.shared_bytes, fewer);
        return 0;
    }

    std::string name_of(int result) {
        const char* name = nullptr;
        plainly("cuGetErrorName", result, &name);
        return name ? name : "error " + std::to_string(result);
    }
};

Driver& driver() {
    static Driver* const only = new Driver;
    return *only;
}

}  // namespace

Error stand_in::start() { return driver().failure.empty() ? success : beyond_limits(driver().failure, no_device); }

// NVRTC's version may change the bits, so it is part of what a repro database's rows are for.
std::string stand_in::real_device() { return "on " + device().name + ", NVRTC " + nvrtc_version(); }

const Device& cuda::device() { return driver().device; }

void* cuda::driver_function(const char* name) {
    if (!driver().context) return nullptr;
    [[maybe_unused]] thread_local const int once = driver().plainly("cuCtxSetCurrent", driver().context);
    return dlsym(driver().library, name);
}

Error cuda::as_hip(int result, const char* function) {
    if (!result || result == deinitialized) return success;  // at exit, the driver may go before rocFFT does
    if (!driver().context) return noted(no_device);
    switch (result) {
        case invalid_value:
        case out_of_memory:
        case invalid_handle:
        case not_found:
        case illegal_address:
        case launch_failure: return noted(Error(result));
        // A kernel used a wild address, or jumped to one. HIP has only one code for all such faults.
        case invalid_address_space:
        case invalid_pc: return noted(illegal_address);
        // AMD's hardware takes a misaligned address, and has other limits on a launch.
        default: return beyond_limits(std::string(function) + " returned " + driver().name_of(result));
    }
}
