#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/unit_of_work.hpp"

// From the words that users type to resources and checkpoints.
namespace agents::workspace {

using Records = std::vector<const ResourceRecord*>;

inline constexpr std::string_view kSandboxNamespace = "sandbox/";

// "db" is "local/db".
[[nodiscard]] std::string full_name(std::string_view name);
Result<void> check_new_name(std::string_view name);
// "try" is "sandbox/try".
[[nodiscard]] std::string sandbox_name(std::string_view name);
Result<void> check_new_sandbox_name(const UnitOfWork& unit, std::string_view name);

// Null if there is none.
[[nodiscard]] const ResourceRecord* resource_named(const UnitOfWork& unit, std::string_view name);
[[nodiscard]] const ResourceRecord* resource_with_id(const UnitOfWork& unit, std::string_view id);
Result<const ResourceRecord*> find_resource(const UnitOfWork& unit, std::string_view name);
Result<const ResourceRecord*> find_sandbox(const UnitOfWork& unit, std::string_view name);

// Sorted by name, each once, and never empty.
Result<Records> select(const UnitOfWork& unit, const std::vector<std::string>& selectors);

// Whether it is that full name, or its namespace.
[[nodiscard]] bool is_selected_by(std::string_view selector, std::string_view name);

// Whether it is lower-case hex digits.
[[nodiscard]] bool could_be_id(std::string_view word);
// The id of a step stands for the state before it.
Result<catalog::Checkpoint> find_checkpoint(const UnitOfWork& unit, std::string_view id_or_prefix);

// The members that `names` select, or all of them if there are no names. A name that now belongs
// to another resource selects the old member only if `by_old_name`.
Result<std::vector<catalog::Member>> select_members(const UnitOfWork& unit,
                                                    const catalog::Checkpoint& checkpoint,
                                                    const std::vector<std::string>& names,
                                                    bool by_old_name);

}  // namespace agents::workspace
