#pragma once

#include <memory>
#include <string>

#include "engines/mysql/checkpoint/state.hpp"
#include "rows/past/place.hpp"

namespace agents::engines::mysql {

// What the object is called among the sources, where a table and a routine may share no name.
[[nodiscard]] std::string source_name(const Definition& object);

// The clone as a place for the state. Its views and programs are the login's own, it has no events,
// and no foreign key leads out of it. The arguments must outlive it.
[[nodiscard]] std::unique_ptr<rows::Place> make_place(const HandlerConfig& original,
                                                      const HandlerConfig& clone,
                                                      const State& state, const Job& job);

}  // namespace agents::engines::mysql
