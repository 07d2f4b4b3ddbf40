#pragma once

#include "engines/adoption.hpp"

namespace agents::s3 {

// As engines::adopt_database(). Before a write, it leaves out the keys that could lead beyond the
// prefix.
Result<Manifest> adopt_objects(const Manifest& state, engines::Adoption& adoption, const Job& job);

}  // namespace agents::s3
