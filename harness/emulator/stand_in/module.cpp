// A module is a shared object with at most one kernel. A kernel that proves busy is compiled again, optimised.
#include "module.h"

#include <dlfcn.h>

#include <cstdio>
#include <memory>
#include <vector>

#include "kernel_cache.h"

namespace {

constexpr size_t busy_threads = 1 << 17;

struct Module {
    std::string stem;
    std::vector<void*> objects;  // the last is the one in use
    size_t threads_run = 0;

    bool load(stand_in::Effort effort) {
        std::string log;
        const std::string path = build(stem, effort, log);
        void* object = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW);
        if (object) objects.push_back(object);
        else fprintf(stderr, "stand-in: %s\n", path.empty() ? log.c_str() : dlerror());
        return object;
    }

    void* find(const char* name) const { return dlsym(objects.back(), name); }

    ~Module() {
        for (void* object : objects) dlclose(object);
    }
};

template <class Handle>
Module& module_of(Handle handle) {
    return *reinterpret_cast<Module*>(handle);
}

}  // namespace

stand_in::Entry stand_in::entry_for(hipFunction_t function, size_t threads) {
    Module& module = module_of(function);
    const bool was_busy = module.threads_run >= busy_threads;
    module.threads_run += threads;
    if (!was_busy && module.threads_run >= busy_threads) module.load(Effort::optimised);
    return reinterpret_cast<Entry>(module.find(STAND_IN_ENTRY));
}

extern "C" {

hipError_t hipModuleLoadData(hipModule_t* handle, const void* image) {
    auto module = std::make_unique<Module>();
    module->stem = static_cast<const char*>(image);
    if (!module->load(stand_in::Effort::quick)) return hipErrorInvalidImage;
    *handle = reinterpret_cast<hipModule_t>(module.release());
    return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t handle) {
    delete &module_of(handle);
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t handle, const char*) {
    *function = reinterpret_cast<hipFunction_t>(handle);
    return module_of(handle).find(STAND_IN_ENTRY) ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* pointer, size_t* size, hipModule_t handle, const char* name) {
    *pointer = module_of(handle).find(name);
    if (size) *size = sizeof(void*);  // only function pointers are looked up
    return *pointer ? hipSuccess : hipErrorNotFound;
}
}
