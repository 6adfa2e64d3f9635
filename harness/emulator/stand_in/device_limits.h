// What the emulated device advertises, and what a launch is held to.
#pragma once

namespace stand_in {

constexpr unsigned max_threads = 1024;  // in a block
constexpr unsigned shared_bytes = 64 << 10;

}  // namespace stand_in
