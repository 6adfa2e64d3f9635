// hipRTC, by the host's clang. The "code object" that it gives is a path in the kernel cache.
// A kernel is compiled only when it is first launched, since rocFFT asks for about twice as many as it uses.
#include <cstring>
#include <string>

#include "kernel_abi.h"
#include "kernel_cache.h"
#include "signature.h"

namespace {

enum Result { success = 0, compilation_failed = 6 };

struct Program {
    std::string source, stem, log;
};

std::string with_entries(const std::string& source) {
    const std::string name = stand_in::signature_in(source).name;
    if (name.empty()) return source;
    return source + "\nextern \"C\" void " STAND_IN_ENTRY "(const stand_in::Thread* thread, const char* arguments)" +
           " { stand_in::run(" + name + ", thread, arguments); }\n" +
           "extern \"C\" long " STAND_IN_PLACE_OF_POINTER "(unsigned parameter)" +
           " { return stand_in::place_of_pointer(" + name + ", parameter); }\n";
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
    program->stem = stand_in::store_source(with_entries(program->source), program->log);
    return program->stem.empty() ? compilation_failed : success;
}

Result hiprtcGetCodeSize(Program* program, size_t* size) { return give_size(program->stem, size); }
Result hiprtcGetCode(Program* program, char* code) { return give(program->stem, code); }
Result hiprtcGetProgramLogSize(Program* program, size_t* size) { return give_size(program->log, size); }
Result hiprtcGetProgramLog(Program* program, char* log) { return give(program->log, log); }
}
