#pragma once

#include "project/detect/candidate.hpp"

namespace agents::project {

// Adds the database servers of the folder's Compose file. A candidate that names a service, as an
// application in a container does, gets its published port. Gives the servers' data folders.
std::vector<fs::path> detect_services(const Survey& survey, const fs::path& folder,
                                      Findings& findings);

// The port that is meant if none is named.
[[nodiscard]] std::string port_of(const Candidate& candidate);

}  // namespace agents::project
