#pragma once

#include <functional>

#include "agents/context.hpp"
#include "engines/sqlite/merge/table.hpp"

// Compares two versions of a table row for row, rowids included.
namespace agents::engines::sqlite {

Result<bool> have_same_rows(const Table& one, const Table& other, const Ranges& ranges);

// Takes the two rows at one address. One of them may be null. Outside its key, the first may be
// abridged as in long_fields.hpp.
using DifferenceVisitor =
    std::function<Result<void>(const TableRow* before, const TableRow* after)>;

// Both must have rowids that a name reaches, or both none.
Result<void> for_each_difference(const Table& before, const Table& after, const Ranges& ranges,
                                 const DifferenceVisitor& visit, const Context& context);

}  // namespace agents::engines::sqlite
