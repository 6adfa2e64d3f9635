// Sources become shared objects in a cache that many processes share. A file gets its final name by rename,
// and so is never seen half written.
#pragma once
#include <string>

namespace stand_in {

// Most kernels run once, on little data, and optimising them would cost more than it saves.
// Both levels give the same bits, since neither may fuse or reorder arithmetic.
enum class Effort { quick, optimised };

// Returns the path, without a suffix, under which the source and its objects lie. Empty on failure.
std::string store_source(const std::string& source, std::string& log);

// Returns the path of the shared object. Empty on failure.
std::string build(const std::string& stem, Effort effort, std::string& log);

}  // namespace stand_in
