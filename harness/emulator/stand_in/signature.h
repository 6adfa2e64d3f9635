#pragma once
#include <string>
#include <vector>

namespace stand_in {

struct Signature {
    std::string name;  // empty where the source has no kernel
    std::vector<std::string> parameters;  // their names
};

// rocFFT's sources each end with their one kernel.
Signature signature_in(const std::string& source);

}  // namespace stand_in
