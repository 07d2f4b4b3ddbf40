#include "handlers/container/restore/standby.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/container/inventory.hpp"
#include "handlers/container/restore/steps.hpp"
#include "tree/hard_links.hpp"

namespace agents::handlers::container {
namespace {

using tree::Entry;

constexpr int kMaxLinks = 40;  // As in the kernel.

// It takes a copy of the shell, which may be the first program itself, and nothing else.
constexpr std::string_view kWait = "#!{0}/sh\nread line <{0}/ready\nread line <{0}/never\n";

Failure cannot_stand_by(std::string cause) {
  return fail(ErrorCode::kUnsupported, "files would have to be removed from a stopped container",
              std::move(cause),
              "start the container or exclude the new files" +
                  on_command_line("to see them, use agents diff"));
}

}  // namespace

Result<std::optional<Standby::Found>> Standby::resolve(const tree::Tree& state,
                                                       const std::string& path, bool follows_last,
                                                       ChunkStore& store) {
  std::string done = "/";
  std::string rest = path;
  for (int links = 0; links < kMaxLinks;) {
    const std::size_t slash = std::min(rest.find('/'), rest.size());
    const std::string next = normal_path(rest.substr(0, slash), done);
    rest.erase(0, slash + 1);
    std::optional<Entry> entry = TRY(tree::entry_at(state, next.substr(1), store));
    if (!entry || !entry->is_captured()) break;
    if (entry->kind == Entry::Kind::kSymlink && (follows_last || !rest.empty())) {
      if (entry->text.starts_with('/')) done = "/";
      rest = rest.empty() ? entry->text : join({entry->text, rest}, "/");
      ++links;
    } else if (rest.empty()) {
      if (tree::is_folder(&*entry)) break;
      return Found{next, std::move(*entry)};
    } else {
      done = next;
    }
  }
  return std::nullopt;
}

Result<Standby> Standby::plan(const Site& site, const tree::Tree& state, const Job& job) {
  if (site.inspection.goes_when_stopped)
    return cannot_stand_by("it was made with --rm, and would be gone after a start and a stop");
  Standby standby(site, job);
  const auto shell = TRY(resolve(state, "/bin/sh", true, job.store));
  if (!shell) return cannot_stand_by("`/bin/sh` is not in the checkpoint");
  standby.shell_ = shell->entry;
  for (const std::string& path : site.inspection.programs) {
    const auto found = TRY(resolve(state, path, false, job.store));
    if (!found || (found->entry.kind == Entry::Kind::kFile && !is_program(found->entry) &&
                   path != site.inspection.programs.back()))
      continue;
    standby.program_ = *found;
    for (const std::string& name :
         tree::LinkIndex(state.hard_links).names_of(found->path.substr(1))) {
      if (name != found->path.substr(1)) standby.twin_ = "/" + name;
    }
    return standby;
  }
  return cannot_stand_by("its first program is not in the checkpoint");
}

Result<void> Standby::begin(const Editor& editor) const {
  const std::string text = fmt::format(kWait, folder_);
  Entry script{.permissions = {.mode = 0755}, .size = text.size()};
  script.state = script.link = TRY(job_.store.put(text));
  Item shell = item_for(folder_ + "/sh", shell_);
  shell.member.permissions = script.permissions;
  shell.member.attributes.clear();
  const auto make = [&](const std::string& name, TarMember::Type type, std::uint32_t mode) {
    return Item{{.path = folder_ + name, .type = type, .permissions = {.mode = mode}}};
  };
  using enum TarMember::Type;
  TRY(editor.put({make("", kDirectory, 0755), make("/ready", kPipe, 0644),
                  make("/never", kPipe, 0644), shell, item_for(program_.path, script)}));
  TRY(site_.container.start(job_.context));
  // Only once the script has been read may the program return.
  const Words greet = {folder_ + "/sh", "-c", fmt::format("echo >{}/ready", folder_)};
  const Reply reply = TRY(site_.container.as_root().run(greet, job_.context));
  if (reply.status == 0) return {};
  return reply.failure("cannot run `sh` in the container");
}

Result<void> Standby::run(const std::function<Result<void>()>& work) const {
  const Context uninterrupted;
  const Job to_the_end{job_.store, job_.scope, uninterrupted};
  const Editor editor(site_, to_the_end);
  const Item program = item_for(program_.path, program_.entry);

  Result<void> outcome = begin(editor);
  const bool is_waiting = outcome.has_value();
  const auto note = [&](Result<void> step) {
    if (outcome) outcome = std::move(step);
  };
  if (!is_waiting) note(site_.container.stop(uninterrupted));
  note(editor.put({twin_ ? as_link(program, *twin_) : program}));
  if (!is_waiting) return outcome;
  if (outcome) outcome = work();
  note(editor.remove(
      {{folder_ + "/sh"}, {folder_ + "/ready"}, {folder_ + "/never"}, {folder_, true}}));
  note(site_.container.stop(uninterrupted));
  return outcome;
}

}  // namespace agents::handlers::container
