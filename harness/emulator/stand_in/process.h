// The process's surroundings: its settings, and the programs that it runs.
#pragma once
#include <string>
#include <vector>

namespace stand_in {

// An environment variable, or nothing.
std::string setting(const char* name);

// Says whether the program succeeded. All that it prints is added to `output`.
bool run_program(std::vector<std::string> command, std::string& output);

}  // namespace stand_in
