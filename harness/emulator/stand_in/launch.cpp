// A launch runs the blocks in turn, and a block's threads as fibers: each runs up to its next barrier, and
// then the next one does.
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <mutex>

#include "device_limits.h"
#include "fault_report.h"
#include "hip_api.h"
#include "module.h"

using namespace stand_in;

namespace {

constexpr size_t stack_bytes = 256 << 10;

// A fiber starts by setcontext and then switches by _longjmp, which unlike swapcontext makes no system call.
struct Fiber {
    jmp_buf place;
    bool started, finished;
};

std::mutex launch_mutex;  // guards all that follows
Fiber fibers[max_threads];
Fiber* running;
jmp_buf scheduler;
Thread thread;
Entry kernel;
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

Error hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle, int, size_t) {
    *blocks = 1;
    return success;
}

Error hipModuleLaunchKernel(Module* module, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                            unsigned block_y, unsigned block_z, unsigned shared, Handle, void**, void** extra) {
    const Dim3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
    const size_t count = volume(block);
    if (!volume(grid) || !count || count > max_threads || shared > shared_bytes) return noted(invalid_configuration);
    if (!extra || size_t(extra[0]) != launch_with_buffer) return noted(not_supported);

    Dim3 positions[max_threads];
    for (size_t i = 0; i < count; i++) positions[i] = position(i, block);

    std::lock_guard lock(launch_mutex);
    kernel = module->entry_for(volume(grid) * count);
    if (!kernel) return noted(invalid_image);
    arguments = static_cast<const char*>(extra[1]);
    thread = {{}, {}, block, grid, yield};
    const WatchedLaunch watched(*module, thread, arguments);
    for (size_t i = 0; i < volume(grid); i++) {
        thread.block = position(i, grid);
        run_block(positions, count);
    }
    return success;
}
}
