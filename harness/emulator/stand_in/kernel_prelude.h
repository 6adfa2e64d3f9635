// As much of the HIP language as rocFFT's generated kernels and fftcheck's own use, for the host compiler.
// It includes no C++ header: parsing one would take longer than compiling the kernel.
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "kernel_abi.h"

#define __HIPCC_RTC__ 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
// Blocks run one after another on one host thread, so its storage is the block's.
#define __shared__ thread_local

#define threadIdx (stand_in::running->index)
#define blockIdx (stand_in::running->block)
#define blockDim (stand_in::running->block_size)
#define gridDim (stand_in::running->grid_size)

namespace stand_in {

static const Thread* running;

// Kernel arguments lie in order, each at its natural alignment, up to 8.
class ArgumentReader {
    const char* buffer;
    size_t offset = 0;

public:
    explicit ArgumentReader(const char* buffer) : buffer(buffer) {}

    template <class T>
    size_t skip() {
        const size_t alignment = alignof(T) < 8 ? alignof(T) : 8;
        offset += -offset % alignment + sizeof(T);
        return offset - sizeof(T);
    }

    template <class T>
    T next() {
        T value;
        __builtin_memcpy((void*)&value, buffer + skip<T>(), sizeof value);
        return value;
    }
};

template <class T>
constexpr bool is_pointer = false;
template <class T>
constexpr bool is_pointer<T*> = true;

template <class... Parameters>
static long place_of_pointer(void (*)(Parameters...), unsigned parameter) {
    ArgumentReader reader(nullptr);
    const size_t places[] = {reader.skip<Parameters>()..., 0};
    const bool are_pointers[] = {is_pointer<Parameters>..., false};
    return parameter < sizeof...(Parameters) && are_pointers[parameter] ? long(places[parameter]) : -1;
}

template <class... Parameters>
static void run(void (*kernel)(Parameters...), const Thread* thread, const char* arguments) {
    // Only a braced list is evaluated from left to right.
    struct Call {
        Call(void (*function)(Parameters...), Parameters... values) { function(values...); }
    };
    ArgumentReader reader(arguments);
    running = thread;
    Call{kernel, reader.next<Parameters>()...};
}

}  // namespace stand_in

extern "C" {
// rocFFT's name for dynamic shared memory. Idle lanes index it far past the device's 64 KiB, harmlessly.
alignas(64) thread_local unsigned char lds_uchar[1 << 20];

double cos(double);
double floor(double);
double sin(double);
void sincos(double, double*, double*);
double sqrt(double);
float sqrtf(float);
}

static inline void __syncthreads() { stand_in::running->barrier(); }
// Only one GPU thread runs at a time.
template <class T>
static inline T atomicAdd(T* total, T part) {
    return (*total += part) - part;
}

static inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }

template <class T>
static inline T min(T a, T b) {
    return b < a ? b : a;
}

template <class T>
static inline T max(T a, T b) {
    return a < b ? b : a;
}
