// hipRTC, by the host's clang. The "code object" that it gives is a path in the kernel cache.
#include <cstdio>
#include <cstring>
#include <string>

#include "kernel_abi.h"
#include "kernel_cache.h"

namespace {

enum Result { success = 0, compilation_failed = 6 };

struct Program {
    std::string source, stem, log;
};

// The name in `__global__ [__launch_bounds__(...)] void [__launch_bounds__(...)] NAME(`. rocFFT's sources
// each end with their one kernel.
std::string kernel_name(const std::string& source) {
    for (size_t at = source.rfind("__global__"); at != std::string::npos;) {
        const size_t bracket = source.find('(', at);
        const size_t start = source.find_last_of(" \t\n)", bracket) + 1;
        const std::string word = source.substr(start, bracket - start);
        if (word != "__launch_bounds__") return word;
        at = source.find(')', bracket);
    }
    return "";
}

std::string with_entry(const std::string& source) {
    const std::string name = kernel_name(source);
    if (name.empty()) return source;
    return source + "\nextern \"C\" void " STAND_IN_ENTRY "(const stand_in::Thread* t, const char* a) {" +
           " stand_in::run(" + name + ", t, a); }\n";
}

Result give_size(const std::string& text, size_t* size) {
    *size = text.size() + 1;
    return success;
}

Result give(const std::string& text, char* target) {
    strcpy(target, text.c_str());
    return success;
}

}  // namespace

extern "C" {

Result hiprtcCreateProgram(Program** program, const char* source, const char*, int, const char**, const char**) {
    *program = new Program{source, "", ""};
    return success;
}

Result hiprtcDestroyProgram(Program** program) {
    delete *program;
    return success;
}

Result hiprtcCompileProgram(Program* program, int, const char**) {
    program->stem = stand_in::store_source(with_entry(program->source), program->log);
    if (!program->stem.empty() && !build(program->stem, stand_in::Effort::quick, program->log).empty()) return success;
    fprintf(stderr, "stand-in: a kernel did not compile for the host:\n%s\n", program->log.c_str());
    return compilation_failed;
}

Result hiprtcGetCodeSize(Program* program, size_t* size) { return give_size(program->stem, size); }
Result hiprtcGetCode(Program* program, char* code) { return give(program->stem, code); }
Result hiprtcGetProgramLogSize(Program* program, size_t* size) { return give_size(program->log, size); }
Result hiprtcGetProgramLog(Program* program, char* log) { return give(program->log, log); }
}
