#pragma once

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// SHOW CREATE TABLE prints '?' for an emoji or a stray byte in a column's default or in the labels
// of an ENUM or SET. This puts the true values into the table's text, which it learns from a
// temporary table. False if the login may not create one.
Result<bool> recover_lost_characters(Link& link, Definition& table);

}  // namespace agents::engines::mysql
