#pragma once

#include "engines/adoption.hpp"

namespace agents::engines::sqlite {

Result<Manifest> adopt(const Manifest& state, const Adoption& adoption, const Job& job);

}  // namespace agents::engines::sqlite
