#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"
#include "rows/pieces.hpp"
#include "rows/row_text.hpp"
#include "sql/driver.hpp"

// A server's database as a checkpoint holds it: definitions, counters and rows. Each `note` is the
// engine's own; it is stored, but never shown or compared.
namespace agents::rows {

// The definition must differ whenever the object does. A table's has the type "table" and the name
// of its Table. The type "setting" is for a bare value, and "sequence" is taken by the counters.
struct Object : sql::SchemaObject {
  std::string note;
  // The text in full, if the definition masks a secret in it. It counts for equality, but is not
  // stored: an engine that needs it keeps it in the note, and sets it after loading.
  std::string unmasked;
};

// Where a sequence or an auto-increment column stands.
struct Counter {
  std::string name;
  std::string value;  // Empty if it is left out, with the rows of its table.

  bool operator==(const Counter&) const = default;
};

// A column whose values are stored, so not a generated one.
struct Column {
  std::string name;
  std::string type;
  ValueKind kind = ValueKind::kText;
  std::optional<std::string> filler;  // What rows older than the column hold in it.
  std::string charset;                // Of its text, if that is not UTF-8.

  bool operator==(const Column&) const = default;
};

struct Table {
  std::string name;
  std::vector<Column> columns;
  std::vector<std::size_t> key;  // Indexes into `columns`; empty if it has none.
  bool excluded = false;         // Its rows were left out.
  std::vector<Piece> pieces;
  std::string note;

  [[nodiscard]] RowSum sum() const;
  [[nodiscard]] std::vector<std::string> key_names() const;
};

struct Snapshot {
  Condition condition = Condition::kAbsent;
  std::vector<Object> objects;    // In the engine's order.
  std::vector<Counter> counters;  // Sorted by name,
  std::vector<Table> tables;      // and so are these.
  std::string note;

  // Null if there is none.
  [[nodiscard]] const Table* table(std::string_view name) const;
  [[nodiscard]] const Counter* counter(std::string_view name) const;
};

// A manifest's `state`. It is the same wherever the rows lie and however they are cut into pieces,
// and whatever the notes say.
[[nodiscard]] Digest state_of(const Snapshot& snapshot);

// The manifest's `not_covered` names the excluded tables.
Result<Manifest> save_snapshot(const Snapshot& snapshot, std::string_view format,
                               ChunkStore& store);

// Fails unless the manifest has that format, or an earlier version of it.
Result<Snapshot> load_snapshot(const Manifest& manifest, std::string_view format,
                               ChunkStore& store);

// The same without objects and tables, from one chunk.
Result<Snapshot> load_head(const Manifest& manifest, std::string_view format, ChunkStore& store);

// Whether a capture may hand out the manifest again: all that load_snapshot() needs reads back, and
// none of its rows is known to be lost.
[[nodiscard]] bool is_intact(const Manifest& manifest, ChunkStore& store);

// The nodes below a snapshot's root, one at a time.
Result<std::vector<Object>> load_objects(const Digest& id, ChunkStore& store);
Result<Table> load_table(const Digest& id, ChunkStore& store);
Result<Digest> save_table(const Table& table, ChunkStore& store);

// As Checkpointable::equivalent: the same definitions, counters, columns and rows. Rows and
// counters that either side or the scope leaves out do not count, since a restore spares them. If
// one side has an older format, first take from the other what that format did not capture.
[[nodiscard]] bool equivalent_snapshots(const Snapshot& one, const Snapshot& other,
                                        const Scope& scope);

}  // namespace agents::rows
