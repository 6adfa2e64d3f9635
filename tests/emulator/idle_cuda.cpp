// A CUDA driver whose launches do nothing but note their grid in launches.log. All else that leads up to one is real.
// If IDLE_CUDA_ERROR is set, each launch returns that code.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define SUCCEEDS(name) \
    int name() { return 0; }

extern "C" {

SUCCEEDS(cuInit) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuGetErrorName)
SUCCEEDS(cuStreamCreate) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuLaunchHostFunc)
SUCCEEDS(cuEventCreate) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuModuleUnload) SUCCEEDS(cuModuleGetFunction) SUCCEEDS(cuFuncSetAttribute)

int cuDevicePrimaryCtxRetain(void** context) { return *context = context, 0; }
int cuDeviceGetName(char* name) { return strcpy(name, "an idle GPU"), 0; }
int cuDeviceTotalMem_v2(size_t* total) { return *total = size_t(8) << 30, 0; }
int cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = *total = size_t(8) << 30, 0; }
int cuDeviceGetAttribute(int* value, int which) { return *value = which == 75 ? 8 : which == 76 ? 6 : 99 << 10, 0; }
int cuFuncGetAttribute(int* value) { return *value = 0; }
int cuFuncGetParamInfo() { return 1; }

int cuMemAlloc_v2(void** pointer, size_t size) { return *pointer = calloc(size, 1), 0; }
int cuMemFree_v2(void* pointer) { return free(pointer), 0; }
int cuMemcpyAsync(void* target, void* source, size_t size) { return memmove(target, source, size), 0; }
int cuMemsetD8_v2(void* target, unsigned char byte, size_t size) { return memset(target, byte, size), 0; }

int cuModuleLoadData(void** module, const char* code) { return *module = module, memcmp(code, "\177ELF", 4) != 0; }
int cuModuleGetGlobal_v2(void** variable) { return *variable = calloc(1, sizeof(void*)), 0; }

int cuLaunchKernel(void*, unsigned x, unsigned y, unsigned z) {
    if (const char* error = getenv("IDLE_CUDA_ERROR")) return atoi(error);
    FILE* log = fopen("launches.log", "a");
    fprintf(log, "%u %u %u\n", x, y, z);
    return fclose(log);
}
}
