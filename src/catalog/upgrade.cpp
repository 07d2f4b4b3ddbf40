// From format 1, whose operation log becomes steps that have ids, and that follow each other.

#include <map>
#include <ranges>

#include "base/errors.hpp"
#include "catalog/catalog.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {
namespace {

// An operation's number is never used again, so that `previous` cannot come to mean another.
constexpr const char* kAdditionsOfFormat2 = R"sql(
  ALTER TABLE steps ADD COLUMN previous INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE steps ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE checkpoints ADD COLUMN origin TEXT NOT NULL DEFAULT '';
  CREATE TABLE ledger (
    one INTEGER PRIMARY KEY,
    serial INTEGER NOT NULL,
    size INTEGER NOT NULL,
    checksum INTEGER NOT NULL
  );
  CREATE TABLE remotes (name TEXT PRIMARY KEY, settings BLOB NOT NULL);
  CREATE INDEX manual_checkpoints ON checkpoints (sequence) WHERE NOT automatic;
  CREATE INDEX steps_by_resource ON steps (resource_id, operation);
  CREATE INDEX steps_by_end ON steps (resource_id, ended);
  CREATE TABLE operations (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    before TEXT NOT NULL REFERENCES checkpoints (id) ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    after_id TEXT NOT NULL UNIQUE,
    outside_id TEXT NOT NULL UNIQUE,
    created_ms INTEGER NOT NULL,
    command TEXT NOT NULL,
    session TEXT NOT NULL,
    prompt TEXT NOT NULL,
    isolated INTEGER NOT NULL
  );
  CREATE INDEX operations_by_checkpoint ON operations (before);
  CREATE INDEX operations_by_session ON operations (session, number);
  CREATE TABLE summaries (
    operation INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    step TEXT NOT NULL,
    resource_id TEXT NOT NULL,
    summary BLOB NOT NULL,
    PRIMARY KEY (step, resource_id)
  );
  CREATE INDEX summaries_by_operation ON summaries (operation);
  CREATE TABLE calls (
    operation INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    first INTEGER NOT NULL,
    id TEXT NOT NULL,
    running INTEGER NOT NULL
  );
  CREATE TABLE prompts (
    session TEXT PRIMARY KEY,
    prompt TEXT NOT NULL,
    created_ms INTEGER NOT NULL
  );
  CREATE TABLE projects (
    root TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    applied TEXT NOT NULL,
    max_size INTEGER NOT NULL
  );
  CREATE TABLE clients (
    root TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    name TEXT NOT NULL,
    fired_ms INTEGER,
    PRIMARY KEY (root, name)
  );
  INSERT INTO operations
    SELECT operation, before, lower(hex(randomblob(6))), lower(hex(randomblob(6))),
           lower(hex(randomblob(6))), created_ms,
           iif(finish_command = '', replace(message, 'before the ', ''), finish_command),
           '', '', finish_command <> ''
    FROM steps JOIN checkpoints ON id = before GROUP BY operation;
)sql";

// A closed step was undone, repeated, or part of a run. In the last two cases it overlaps another.
bool surely_follows(const Step& step, const Step& earlier) {
  const auto is_closed = [](const Step& each) { return each.state == Step::State::kClosed; };
  if (!earlier.after || earlier.before == step.before) return false;
  if (step.kind == "undo" || earlier.kind == "undo") return true;
  return !is_closed(earlier) && !(earlier.kind == "run" && is_closed(step));
}

}  // namespace

Result<void> Catalog::upgrade() const {
  if (has_seals(database_)) return {};
  return database_.transaction([&]() -> Result<void> {
    if (has_seals(database_)) return {};
    TRY(database_.run_script(kAdditionsOfFormat2));
    TRY(link_steps());
    return add_seals(database_);
  });
}

Result<void> Catalog::link_steps() const {
  std::vector<Step> log = TRY(steps());
  if (log.empty()) return {};
  std::map<std::pair<std::string, Digest>, Manifest> kept;
  for (const Checkpoint& checkpoint : TRY(checkpoints())) {
    for (const Member& member : checkpoint.members) {
      kept[{member.resource_id, member.manifest.state}] = member.manifest;
    }
  }
  std::map<std::string, const Step*> last;
  for (Step& step : std::views::reverse(log)) {
    // Format 1 let gc remove what a closed step had left, unless a checkpoint held it too.
    if (step.after && step.state == Step::State::kClosed) {
      const auto copy = kept.find({step.resource_id, step.after->state});
      step.after = copy == kept.end() ? std::nullopt : std::optional(copy->second);
    }
    const Step* earlier = std::exchange(last[step.resource_id], &step);
    if (earlier != nullptr && surely_follows(step, *earlier)) step.previous = earlier->operation;
    if (step.after) step.ended = step.operation;
    TRY(save_step(step));
  }
  return {};
}

}  // namespace agents::catalog
