#pragma once

#include "engines/adoption.hpp"

namespace agents::tree {

// As engines::adopt_database(). Where the files get a new owner, it also leaves out what would make
// git or a database engine act beyond the tree.
Result<Manifest> adopt_tree(const Manifest& state, engines::Adoption& adoption, const Job& job);

}  // namespace agents::tree
