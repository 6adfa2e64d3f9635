// The device variables that rocFFT compiled ahead of time. The only ones that it reads are the addresses of
// its default callbacks, which a kernel calls on the side where the user gave none.
#include <cstring>
#include <string>
#include <unordered_map>

#include "hip_api.h"

using namespace stand_in;

namespace {

template <class Real>
struct Complex {
    Real x, y;
};

template <class T>
T load(T* data, size_t offset, void*, void*) {
    return data[offset];
}

template <class T>
void store(T* data, size_t offset, T element, void*, void*) {
    data[offset] = element;
}

template <class T>
void* default_callback(const std::string& name, const std::string& type) {
    const auto is = [&](const char* role) { return name.find(role + ("_cb_default_" + type)) != name.npos; };
    return is("load") ? (void*)load<T> : is("store") ? (void*)store<T> : nullptr;
}

// Filled by rocFFT's static constructors, so it must exist on first use.
auto& names() {
    static std::unordered_map<const void*, std::string> by_host_address;
    return by_host_address;
}

}  // namespace

extern "C" {

// The code in a fat binary is for a GPU. rocFFT launches none of it.
void** __hipRegisterFatBinary(const void*) {
    static void* handle;
    return &handle;
}

void __hipUnregisterFatBinary(void**) {}

void __hipRegisterVar(void**, void* variable, const char*, const char* name, int, size_t, int, int) {
    names()[variable] = name;
}

Error hipMemcpyFromSymbol(void* target, const void* symbol, size_t size, size_t, int) {
    const auto found = names().find(symbol);
    if (found == names().end() || size != sizeof(void*)) return noted(not_found);
    const std::string& name = found->second;
    for (void* callback : {default_callback<float>(name, "float"), default_callback<double>(name, "double"),
                           default_callback<Complex<float>>(name, "complex_float"),
                           default_callback<Complex<double>>(name, "complex_double")}) {
        if (!callback) continue;
        memcpy(target, &callback, size);
        return success;
    }
    return noted(not_supported);
}
}
