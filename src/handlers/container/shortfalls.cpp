#include "handlers/container/shortfalls.hpp"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/container/inventory.hpp"
#include "handlers/container/restore/steps.hpp"

namespace agents::handlers::container {
namespace {

bool has_its_attributes(const tree::Difference& change, const Abilities& abilities) {
  if (!change.before->attributes || !change.after->attributes) return true;
  const auto visible = [&](Attributes all) {
    std::erase_if(all, [&](const auto& each) {
      return !abilities.has_gnu_tar && each.first != kCapabilityAttribute;
    });
    return all;
  };
  return visible(*change.before->attributes) == visible(*change.after->attributes);
}

}  // namespace

Result<void> correct_metadata(const Changes& changes, const Editor& editor) {
  // The owner comes first, as a new one clears set-id bits.
  std::map<std::tuple<bool, Words, User, bool>, Words> rounds;
  for (const tree::Difference* change : changes) {
    if (!change->same_kind()) continue;
    const tree::Entry& now = *change->before;
    const tree::Entry& wanted = *change->after;
    const User owner = User::owning(wanted.permissions);
    const std::string path = path_of(*change);
    const auto add = [&](Words command) {
      const bool is_later = command.front() != "chown";
      rounds[{is_later, std::move(command), owner, editor.reaches_from_outside(path)}].push_back(
          path);
    };
    const std::uint32_t mode = wanted.permissions.mode;
    const bool changes_owner = User::owning(now.permissions) != owner;
    if (changes_owner) add({"chown", "-h", owner.text()});
    if (wanted.kind == tree::Entry::Kind::kSymlink) continue;
    // With fewer digits, GNU's would leave a folder's set-id bits.
    if (now.permissions.mode != mode || changes_owner) add({"chmod", fmt::format("{:05o}", mode)});
    if (!now.attributes || !wanted.attributes) continue;
    for (const auto& [name, value] : *now.attributes) {
      if (!wanted.attributes->contains(name)) add({"setfattr", "-x", name});
    }
  }
  Result<void> outcome;
  for (const auto& [round, paths] : rounds) {
    auto done = editor.run(std::get<Words>(round), paths, std::get<User>(round));
    if (outcome) outcome = std::move(done);
  }
  return outcome;
}

bool has_its_content(const tree::Difference& change) {
  return change.same_kind() &&
         (tree::is_folder(change.after.get()) || change.before->same_content(*change.after));
}

Result<void> judge(const Changes& left, const Abilities& abilities, tree::Omissions& lacking) {
  for (const tree::Difference* change : left) {
    if (!has_its_content(*change) ||
        change->before->permissions.mode != change->after->permissions.mode) {
      return not_as_in_checkpoint(*change);
    }
    const std::string path = path_of(*change);
    if (change->before->permissions != change->after->permissions) {
      lacking.add(path, "the container could not restore the owner of");
    }
    if (!has_its_attributes(*change, abilities)) {
      lacking.add(path, "the container could not restore the extended attributes of");
    }
    if (change->relinked) lacking.add(path, "the container could not restore the hard links of");
  }
  return {};
}

Failure not_as_in_checkpoint(const tree::Difference& change) {
  return fail(ErrorCode::kConflict, quote(path_of(change)) + " is not as in the checkpoint",
              "it changed during the rollback, or the container cannot hold it as it was",
              "stop the program that writes it, or exclude it");
}

}  // namespace agents::handlers::container
