#include "hooks/notebook.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/os/file_lock.hpp"
#include "base/text.hpp"
#include "hooks/fields.hpp"

namespace agents::hooks {
namespace {

// The oldest go first.
constexpr std::size_t kMostEntries = 100;

// Lets `change` work on one of the file's lists, while no other process does.
Result<void> change_list(const fs::path& path, const char* name,
                         const std::function<void(Json::array_t&)>& change) {
  const FileLock lock = TRY(FileLock::acquire(path, FileLock::Mode::kExclusive, "the hooks", {}));
  const std::string old = TRY(read_file(path));
  Json lists = Json::parse(old, nullptr, false);
  if (!lists.is_object()) lists = Json::object();
  if (!lists[name].is_array()) lists[name] = Json::array();
  auto& list = lists[name].get_ref<Json::array_t&>();
  change(list);
  while (list.size() > kMostEntries) list.erase(list.begin());
  const std::string text = lists.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (text == old) return {};
  return TRY(File::open(path, O_WRONLY | O_TRUNC)).write(text);
}

// Moves the reader's notes from the list to the front of `notes`, and leaves each there once.
void take_held(Json::array_t& held, const std::string& reader, Notes& notes) {
  const auto is_theirs = [&](const Json& entry) { return text_of(entry, {"to"}) == reader; };
  Notes all;
  const auto add = [&](const std::string& note) {
    if (std::ranges::count(all, note) == 0) all.push_back(note);
  };
  for (const Json& entry : held) {
    if (is_theirs(entry)) add(text_of(entry, {"text"}));
  }
  std::ranges::for_each(notes, add);
  std::erase_if(held, is_theirs);
  notes = std::move(all);
}

void hold(Json::array_t& held, const std::string& reader, const Notes& notes) {
  for (const std::string& note : notes) held.push_back({{"to", reader}, {"text", note}});
}

}  // namespace

bool Notebook::is_repeat(std::string_view event_text, HookLevel level) const {
  const std::string mark = to_hex(Fingerprint::of(event_text).view());
  const bool is_users = level == HookLevel::kUser;
  bool repeats = false;
  std::ignore = change_list(path_, "seen", [&](Json::array_t& seen) {
    repeats = std::erase(seen, Json(mark + (is_users ? " project" : " user"))) > 0;
    if (!repeats) seen.emplace_back(mark + (is_users ? " user" : " project"));
  });
  return repeats;
}

ToEach<std::string> Notebook::pass_on(const Event& event, ToEach<Notes> notes) const {
  const ToEach<std::string> readers = {"model of " + event.session, "person of " + event.session};
  std::ignore = change_list(path_, "held", [&](Json::array_t& held) {
    take_held(held, readers.model, notes.model);
    take_held(held, readers.person, notes.person);
    const ToEach<bool> hears = listeners_of(event, !notes.model.empty());
    if (!hears.model) hold(held, readers.model, notes.model);
    if (!hears.person && event.client != Client::kCursor) hold(held, readers.person, notes.person);
  });
  return words_for(event, notes);
}

ToEach<std::string> words_for(const Event& event, const ToEach<Notes>& notes) {
  const ToEach<bool> hears = listeners_of(event, !notes.model.empty());
  return {hears.model ? join(notes.model, "\n") : "", hears.person ? join(notes.person, "\n") : ""};
}

}  // namespace agents::hooks
