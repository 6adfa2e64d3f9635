// Device memory is host memory. An allocation ends at pages that cannot be touched, so that an overrun
// faults at once, and it starts out as NaNs, so that reading what was never written shows.
#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <unordered_map>

namespace {

constexpr size_t fence_bytes = 1 << 20;
constexpr size_t alignment = 16;  // one double-precision complex number

struct Mapping {
    void* start;
    size_t size;
};

std::mutex mappings_mutex;
// Never destroyed: rocFFT frees memory from its own static destructors.
auto& mappings = *new std::unordered_map<void*, Mapping>;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

hipError_t copy(void* target, const void* source, size_t size) {
    memmove(target, source, size);
    return hipSuccess;
}

}  // namespace

extern "C" {

hipError_t hipMalloc(void** pointer, size_t size) {
    const size_t usable = round_up(size, sysconf(_SC_PAGESIZE));
    const size_t total = fence_bytes + usable + fence_bytes;
    void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return hipErrorOutOfMemory;
    char* pages = static_cast<char*>(start) + fence_bytes;
    if (mprotect(pages, usable, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, total);
        return hipErrorOutOfMemory;
    }
    memset(pages, 0xff, usable);
    *pointer = pages + usable - round_up(size, alignment);
    std::lock_guard lock(mappings_mutex);
    mappings[*pointer] = {start, total};
    return hipSuccess;
}

hipError_t hipMallocManaged(void** pointer, size_t size, unsigned) { return hipMalloc(pointer, size); }

hipError_t hipFree(void* pointer) {
    if (!pointer) return hipSuccess;
    std::lock_guard lock(mappings_mutex);
    const auto found = mappings.find(pointer);
    if (found == mappings.end()) return hipErrorInvalidValue;
    munmap(found->second.start, found->second.size);
    mappings.erase(found);
    return hipSuccess;
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
    *free = *total = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    std::lock_guard lock(mappings_mutex);
    for (const auto& [pointer, mapping] : mappings) *free -= mapping.size - 2 * fence_bytes;
    return hipSuccess;
}

hipError_t hipMemcpy(void* target, const void* source, size_t size, hipMemcpyKind) {
    return copy(target, source, size);
}

hipError_t hipMemcpyAsync(void* target, const void* source, size_t size, hipMemcpyKind, hipStream_t) {
    return copy(target, source, size);
}

hipError_t hipMemcpyPeerAsync(void* target, int, const void* source, int, size_t size, hipStream_t) {
    return copy(target, source, size);
}
}
