#include "process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

std::string stand_in::setting(const char* name) {
    const char* value = getenv(name);
    return value ? value : "";
}

bool stand_in::run_program(std::vector<std::string> command, std::string& output) {
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        output += std::string("cannot make a pipe: ") + strerror(errno) + "\n";
        return false;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    const int failure = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    char block[4096];
    for (ssize_t size; (size = read(ends[0], block, sizeof block)) != 0;) {
        if (size > 0) output.append(block, size);
        else if (errno != EINTR) break;
    }
    close(ends[0]);
    if (failure) {
        output += "cannot start " + command[0] + ": " + strerror(failure) + "\n";
        return false;
    }

    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) return false;
    return status == 0;
}
