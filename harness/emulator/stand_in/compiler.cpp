// hipRTC, by the host's clang. Each source becomes a shared object in a cache that many processes share:
// a file gets its final name by rename, and so is never seen half written.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "kernel_abi.h"

namespace {

enum Result { success = 0, compilation_failed = 6 };

struct Program {
    std::string source, object, log;
};

std::string setting(const char* name) {
    const char* value = getenv(name);
    return value ? value : "";
}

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

bool run(std::vector<std::string> command, const std::string& log) {
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0644);
    pid_t child;
    int status = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0) {
        std::ofstream(log) << "cannot start " << words[0] << ": " << strerror(status) << "\n";
        return false;
    }
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) return false;
    return status == 0;
}

bool compile(Program& program) {
    const std::string home = setting("FFTCHECK_STAND_IN");
    const std::string stem = home + "/kernels/" + std::to_string(std::hash<std::string>()(program.source));
    program.object = stem + ".so";
    if (access(program.object.c_str(), R_OK) == 0) return true;

    std::string scratch = stem + ".XXXXXX";
    if (!mkdtemp(scratch.data())) {
        program.log = "cannot create " + scratch + ": " + strerror(errno);
        return false;
    }
    const std::string source = scratch + "/kernel.cpp", object = scratch + "/kernel.so", log = scratch + "/log";
    std::ofstream(source) << with_entry(program.source);
    // Most kernels run once, on little data: optimising them costs more than it saves. -Bsymbolic keeps
    // apart the kernels' helpers, which share their names.
    const bool built = run({setting("FFTCHECK_KERNEL_COMPILER"), "-std=c++17", "-O0", "-w", "-shared", "-fPIC",
                            "-fno-strict-aliasing", "-fvisibility-inlines-hidden", "-Wl,-Bsymbolic", "-include",
                            home + "/kernel_prelude.h", source, "-o", object},
                           log) &&
                       rename(object.c_str(), program.object.c_str()) == 0;
    if (!built) {
        program.log = (std::ostringstream() << std::ifstream(log).rdbuf()).str();
        return false;  // the source stays, since the log points into it
    }
    unlink(source.c_str());
    unlink(log.c_str());
    rmdir(scratch.c_str());
    return true;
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
    if (compile(*program)) return success;
    fprintf(stderr, "stand-in: a kernel did not compile for the host:\n%s\n", program->log.c_str());
    return compilation_failed;
}

Result hiprtcGetCodeSize(Program* program, size_t* size) { return give_size(program->object, size); }
Result hiprtcGetCode(Program* program, char* code) { return give(program->object, code); }
Result hiprtcGetProgramLogSize(Program* program, size_t* size) { return give_size(program->log, size); }
Result hiprtcGetProgramLog(Program* program, char* log) { return give(program->log, log); }
}
