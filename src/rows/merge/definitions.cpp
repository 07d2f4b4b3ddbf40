#include "rows/merge/definitions.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::rows {
namespace {

std::string clash_of(std::string_view type, const Texts& texts) {
  if (!texts.base) return fmt::format("another {} has that name now", type);
  if (!texts.ours) return fmt::format("the {} was dropped or renamed since", type);
  return fmt::format("the {} {}was changed since", type, texts.theirs ? "" : "is to go, but ");
}

}  // namespace

Conflict conflict_over(const std::string& name, const Texts& texts, std::string reason) {
  return {.kind = Conflict::Kind::kSchema,
          .object = name,
          .base = texts.base,
          .ours = texts.ours,
          .theirs = texts.theirs,
          .reason = std::move(reason)};
}

Role merge_definition(std::string_view type, const std::string& name, const Texts& texts,
                      Merge& merge) {
  if (merge.resumes && !texts.ours) return Role::kTheirs;
  if (texts.theirs == texts.base || texts.theirs == texts.ours) return Role::kOurs;
  if (texts.ours == texts.base) return Role::kTheirs;
  return merge.settle(conflict_over(name, texts, clash_of(type, texts))) ? Role::kTheirs
                                                                         : Role::kOurs;
}

Result<std::optional<Role>> judge_table(const std::string& name, const Texts& definitions,
                                        const SameRows& same_rows, Merge& merge) {
  const auto same = [&](Role one, Role other) -> Result<bool> {
    if (definitions[one] != definitions[other]) return false;
    return definitions[one] ? same_rows(one, other) : true;
  };
  const bool both_have_it = definitions.ours && definitions.theirs;
  if (merge.selection.cuts_tables()) {
    if (both_have_it) return std::nullopt;
    return fail(ErrorCode::kNotFound,
                fmt::format("the table {} {}", quote(name),
                            definitions.ours ? "is not in the checkpoint" : "is gone"),
                {}, on_command_line("to roll back all of it, leave out --column and --where"));
  }
  if (merge.resumes && !definitions.ours) return Role::kTheirs;
  if (TRY(same(Role::kBase, Role::kTheirs))) return Role::kOurs;
  if (TRY(same(Role::kBase, Role::kOurs))) return Role::kTheirs;
  if (!definitions.ours && !definitions.theirs) return Role::kOurs;
  if (merge.resumes && TRY(same(Role::kOurs, Role::kTheirs))) return Role::kOurs;
  if (both_have_it && (definitions.base || definitions.ours == definitions.theirs)) {
    return std::nullopt;
  }
  return merge.settle(conflict_over(name, definitions, clash_of("table", definitions)))
             ? Role::kTheirs
             : Role::kOurs;
}

}  // namespace agents::rows
