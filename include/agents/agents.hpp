#pragma once

// The whole library. Start at Workspace.

#include "agents/checkpointable.hpp"
#include "agents/cloneable.hpp"
#include "agents/database_handler.hpp"
#include "agents/devcontainer_handler.hpp"
#include "agents/diagnosis.hpp"
#include "agents/handler.hpp"
#include "agents/measurable.hpp"
#include "agents/project.hpp"
#include "agents/project_status.hpp"
#include "agents/redaction.hpp"
#include "agents/remotes.hpp"
#include "agents/repairable.hpp"
#include "agents/types.hpp"
#include "agents/viewable.hpp"
#include "agents/workspace.hpp"
