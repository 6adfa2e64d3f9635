#include "kernel_cache.h"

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
#include <vector>

namespace {

std::string setting(const char* name) {
    const char* value = getenv(name);
    return value ? value : "";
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

// Unless `path` exists, have `write` make it under another name, and then rename it.
template <class Write>
bool ensure(const std::string& path, std::string& log, Write write) {
    if (access(path.c_str(), R_OK) == 0) return true;
    std::string scratch = path + ".XXXXXX";
    const int fd = mkstemp(scratch.data());
    if (fd >= 0 && close(fd) == 0 && write(scratch) && rename(scratch.c_str(), path.c_str()) == 0) return true;
    if (log.empty()) log = "cannot write " + path + ": " + strerror(errno);
    unlink(scratch.c_str());
    return false;
}

}  // namespace

std::string stand_in::store_source(const std::string& source, std::string& log) {
    const std::string name = std::to_string(std::hash<std::string>()(source));
    const std::string stem = setting("FFTCHECK_STAND_IN") + "/kernels/" + name;
    const auto write = [&](const std::string& path) { return bool(std::ofstream(path) << source << std::flush); };
    return ensure(stem + ".cpp", log, write) ? stem : "";
}

std::string stand_in::build(const std::string& stem, Effort effort, std::string& log) {
    const std::string level = effort == Effort::quick ? "-O0" : "-O1";
    const std::string object = stem + level + ".so";
    const auto compile = [&](const std::string& path) {
        const std::string messages = path + ".log";
        // -Bsymbolic keeps apart the kernels' helpers, which share their names.
        const bool built = run({setting("FFTCHECK_KERNEL_COMPILER"), "-std=c++17", level, "-w", "-shared", "-fPIC",
                                "-fno-strict-aliasing", "-fvisibility-inlines-hidden", "-Wl,-Bsymbolic", "-include",
                                setting("FFTCHECK_STAND_IN") + "/kernel_prelude.h", stem + ".cpp", "-o", path},
                               messages);
        log = (std::ostringstream() << std::ifstream(messages).rdbuf()).str();
        unlink(messages.c_str());
        return built;
    };
    return ensure(object, log, compile) ? object : "";
}
