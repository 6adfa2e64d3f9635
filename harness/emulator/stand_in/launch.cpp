// A launch runs the blocks in turn, and a block's threads as fibers: each runs up to its next barrier, and
// then the next one does.
#include <hip/hip_runtime_api.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <mutex>

#include "device_limits.h"
#include "module.h"

namespace {

using stand_in::Dim3;

constexpr size_t stack_bytes = 256 << 10;

// A fiber starts by setcontext and then switches by _longjmp, which unlike swapcontext makes no system call.
struct Fiber {
    jmp_buf place;
    bool started, finished;
};

std::mutex launch_mutex;  // guards all that follows
Fiber fibers[stand_in::max_threads];
Fiber* running;
jmp_buf scheduler;
stand_in::Thread thread;
stand_in::Entry kernel;
const char* arguments;

void yield() {
    if (!_setjmp(running->place)) _longjmp(scheduler, 1);
}

void serve_launches() {
    for (;;) {
        kernel(&thread, arguments);
        running->finished = true;
        yield();
    }
}

void start_running() {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    ucontext_t context;
    getcontext(&context);
    context.uc_link = nullptr;
    context.uc_stack.ss_sp = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    // Stacks that all end at one page offset would compete for the same cache sets.
    context.uc_stack.ss_size = stack_bytes - (running - fibers) % 64 * 64;
    makecontext(&context, serve_launches, 0);
    running->started = true;
    setcontext(&context);
}

void resume(Fiber& fiber) {
    running = &fiber;
    if (_setjmp(scheduler)) return;
    if (running->started) _longjmp(running->place, 1);
    start_running();
}

Dim3 position(size_t index, Dim3 size) {
    return {unsigned(index % size.x), unsigned(index / size.x % size.y), unsigned(index / size.x / size.y)};
}

size_t volume(Dim3 size) { return size_t(size.x) * size.y * size.z; }

void run_block(const Dim3* positions, unsigned count) {
    for (unsigned i = 0; i < count; i++) fibers[i].finished = false;
    for (unsigned unfinished = count; unfinished;) {
        for (unsigned i = 0; i < count; i++) {
            if (fibers[i].finished) continue;
            thread.index = positions[i];
            resume(fibers[i]);
            unfinished -= fibers[i].finished;
        }
    }
}

}  // namespace

extern "C" {

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int, size_t) {
    *blocks = 1;
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 hipStream_t, void**, void** extra) {
    const Dim3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
    const size_t count = volume(block);
    if (!volume(grid) || !count || count > stand_in::max_threads || shared_bytes > stand_in::shared_bytes)
        return hipErrorInvalidConfiguration;
    if (!extra || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER) return hipErrorNotSupported;

    Dim3 positions[stand_in::max_threads];
    for (size_t i = 0; i < count; i++) positions[i] = position(i, block);

    std::lock_guard lock(launch_mutex);
    kernel = stand_in::entry_for(function, volume(grid) * count);
    arguments = static_cast<const char*>(extra[1]);
    thread = {{}, {}, block, grid, yield};
    for (size_t i = 0; i < volume(grid); i++) {
        thread.block = position(i, grid);
        run_block(positions, count);
    }
    return hipSuccess;
}
}
