#pragma once

#include "engines/adoption.hpp"

namespace agents::engines::mysql {

// Both as in engines/adoption.hpp.
Result<Manifest> adopt(const Manifest& state, Adoption& adoption, const Job& job);
Result<void> write_guarded_script(const ScriptSource& write, const ByteSink& sink);

}  // namespace agents::engines::mysql
