#include "rows/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/sorted_pairs.hpp"
#include "base/text.hpp"
#include "sql/exclusions.hpp"

namespace agents::rows {
namespace {

constexpr std::uint64_t kBytesPerShare = std::uint64_t{64} << 20U;

void encode_sum(Encoder& out, const RowSum& sum) {
  out.number(sum.rows).number(sum.bytes).number(sum.hash[0]).number(sum.hash[1]);
}

Node objects_node(const std::vector<Object>& objects) {
  Encoder out;
  for (const Object& object : objects) {
    out.text(object.type).text(object.name).text(object.definition).text(object.note);
  }
  return {.payload = out.take()};
}

Result<std::vector<Object>> decode_objects(const Node& node) {
  Decoder in(node.payload);
  const auto text = [&] { return std::string(in.text()); };
  std::vector<Object> objects;
  while (!in.at_end()) objects.push_back({{text(), text(), text()}, text()});
  TRY(in.finish("list of definitions"));
  return objects;
}

Node table_node(const Table& table) {
  Encoder out;
  out.text(table.name).flag(table.excluded).text(table.note).number(table.columns.size());
  for (const Column& column : table.columns) {
    out.text(column.name).text(column.type).choice(column.kind).flag(column.filler.has_value());
    if (column.filler) out.text(*column.filler);
    out.text(column.charset);
  }
  out.number(table.key.size());
  for (const std::size_t column : table.key) out.number(column);
  Node node;
  for (const Piece& piece : table.pieces) {
    encode_sum(out.number(piece.mark).number(piece.chunks.size()), piece.sum);
    node.chunks.insert(node.chunks.end(), piece.chunks.begin(), piece.chunks.end());
  }
  node.payload = out.take();
  return node;
}

Result<Table> decode_table(const Node& node) {
  Decoder in(node.payload);
  const auto text = [&] { return std::string(in.text()); };
  Table table{.name = text(), .excluded = in.flag(), .note = text()};
  table.columns.resize(in.count());
  for (Column& column : table.columns) {
    column = {.name = text(), .type = text(), .kind = in.choice(ValueKind::kHexBytes)};
    if (in.flag()) column.filler = text();
    column.charset = text();
  }
  table.key.resize(in.count());
  for (std::size_t& column : table.key) {
    column = in.number();
    if (column >= table.columns.size()) in.reject();
  }
  for (std::span<const Digest> chunks = node.chunks; !in.at_end();) {
    Piece& piece = table.pieces.emplace_back(Piece{.mark = in.number()});
    const std::size_t count = std::min<std::size_t>(in.number(), chunks.size());
    piece.sum = {in.number(), in.number(), {in.number(), in.number()}};
    std::ranges::copy(chunks.first(count), std::back_inserter(piece.chunks));
    chunks = chunks.subspan(count);
    if (count == 0) in.reject();
  }
  TRY(in.finish("table"));
  return table;
}

void encode_counters(Encoder& out, const Snapshot& snapshot) {
  out.choice(snapshot.condition).number(snapshot.counters.size());
  for (const Counter& counter : snapshot.counters) out.text(counter.name).text(counter.value);
}

// The same in whatever order the objects were created.
Digest digest_of(const std::vector<Object>& objects) {
  std::vector<std::array<std::string_view, 4>> texts;
  texts.reserve(objects.size());
  for (const Object& each : objects) {
    texts.push_back({each.type, each.name, each.definition, each.unmasked});
  }
  std::ranges::sort(texts);
  Encoder out;
  for (const auto& object : texts)
    for (const std::string_view text : object) out.text(text);
  return Digest::of(out.bytes());
}

bool counters_agree(const Counterparts<Counter>& pair) {
  const auto is_left_out = [](const Counter* side) {
    return side != nullptr && side->value.empty();
  };
  if (is_left_out(pair.before) || is_left_out(pair.after)) return true;
  return pair.before != nullptr && pair.after != nullptr && *pair.before == *pair.after;
}

bool tables_agree(const Table& one, const Table& other, const Scope& scope) {
  if (one.name != other.name) return false;
  if (one.excluded || other.excluded || sql::is_surely_excluded(one.name, scope)) return true;
  return one.sum() == other.sum() &&
         std::ranges::equal(one.columns, other.columns, {}, &Column::name, &Column::name);
}

// A format is written "name/version".
bool can_read(std::string_view stored, std::string_view newest) {
  const std::size_t version_at = newest.find('/') + 1;
  if (!stored.starts_with(newest.substr(0, version_at))) return false;
  const auto version = parse_integer(stored.substr(version_at));
  return stored == newest || (version && version <= parse_integer(newest.substr(version_at)));
}

Result<Node> load_root(const Manifest& manifest, std::string_view format, ChunkStore& store) {
  if (can_read(manifest.format, format)) return store.get_node(manifest.root);
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("the checkpoint has the format '{}', not '{}'", manifest.format, format));
}

Result<Snapshot> decode_head(const Node& root) {
  Decoder in(root.payload);
  Snapshot snapshot{.condition = in.choice(Condition::kAbsent)};
  snapshot.counters.resize(in.count());
  for (Counter& counter : snapshot.counters) {
    counter = {std::string(in.text()), std::string(in.text())};
  }
  snapshot.note = in.text();
  if (root.nodes.empty()) in.reject();
  TRY(in.finish("database snapshot"));
  return snapshot;
}

}  // namespace

std::vector<std::string> Table::key_names() const {
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const std::size_t place : key) names.push_back(columns[place].name);
  return names;
}

RowSum Table::sum() const {
  RowSum total;
  for (const Piece& piece : pieces) total += piece.sum;
  return total;
}

const Table* Snapshot::table(std::string_view name) const {
  return find_sorted(tables, name, &Table::name);
}

const Counter* Snapshot::counter(std::string_view name) const {
  return find_sorted(counters, name, &Counter::name);
}

Digest state_of(const Snapshot& snapshot) {
  Encoder out;
  encode_counters(out, snapshot);
  out.text(digest_of(snapshot.objects).hex());
  for (const Table& table : snapshot.tables) {
    out.text(table.name).flag(table.excluded).number(table.columns.size());
    for (const Column& column : table.columns) out.text(column.name);
    encode_sum(out, table.sum());
  }
  return Digest::of(out.bytes());
}

Result<std::vector<Object>> load_objects(const Digest& id, ChunkStore& store) {
  return decode_objects(TRY(store.get_node(id)));
}

Result<Table> load_table(const Digest& id, ChunkStore& store) {
  return decode_table(TRY(store.get_node(id)));
}

Result<Digest> save_table(const Table& table, ChunkStore& store) {
  return store.put_node(table_node(table));
}

Result<Manifest> save_snapshot(const Snapshot& snapshot, std::string_view format,
                               ChunkStore& store) {
  Manifest manifest{
      .format = std::string(format), .state = state_of(snapshot), .condition = snapshot.condition};
  Encoder out;
  encode_counters(out, snapshot);
  Node root{.payload = out.text(snapshot.note).take()};
  root.nodes.push_back(TRY(store.put_node(objects_node(snapshot.objects))));
  for (const Object& object : snapshot.objects) manifest.size += object.definition.size();
  std::vector<std::string> excluded;
  for (const Table& table : snapshot.tables) {
    root.nodes.push_back(TRY(save_table(table, store)));
    manifest.size += table.sum().bytes;
    if (table.excluded) excluded.push_back(quote(table.name));
  }
  if (!excluded.empty()) {
    manifest.not_covered.push_back("the rows of " + join(excluded, ", ") + " are left out");
  }
  manifest.root = TRY(store.put_node(root));
  return manifest;
}

Result<Snapshot> load_snapshot(const Manifest& manifest, std::string_view format,
                               ChunkStore& store) {
  const Node root = TRY(load_root(manifest, format, store));
  Snapshot snapshot = TRY(decode_head(root));
  snapshot.objects = TRY(load_objects(root.nodes.front(), store));
  for (const Digest& link : std::span(root.nodes).subspan(1)) {
    snapshot.tables.push_back(TRY(load_table(link, store)));
  }
  return snapshot;
}

Result<Snapshot> load_head(const Manifest& manifest, std::string_view format, ChunkStore& store) {
  return decode_head(TRY(load_root(manifest, format, store)));
}

bool is_intact(const Manifest& manifest, ChunkStore& store) {
  const auto root = store.get_node(manifest.root);
  if (!root) return false;
  const bool any_lost = store.any_lost();
  const auto is_lost = [&](const Digest& id) { return store.is_lost(id); };
  // Over small nodes, threads would only queue for the store's index.
  const std::size_t shares = std::min(root->nodes.size(), 1 + (manifest.size / kBytesPerShare));
  const auto check = [&](std::size_t share) -> Result<void> {
    for (std::size_t i = share; i < root->nodes.size(); i += shares) {
      const Node node = TRY(store.get_node(root->nodes[i]));
      if (any_lost && std::ranges::any_of(node.chunks, is_lost))
        return fail(ErrorCode::kDamaged, {});
    }
    return {};
  };
  return parallel_for(shares, check).has_value();
}

bool equivalent_snapshots(const Snapshot& one, const Snapshot& other, const Scope& scope) {
  return one.condition == other.condition && digest_of(one.objects) == digest_of(other.objects) &&
         std::ranges::all_of(pair_up(one.counters, other.counters, &Counter::name),
                             counters_agree) &&
         std::ranges::equal(one.tables, other.tables, [&](const Table& left, const Table& right) {
           return tables_agree(left, right, scope);
         });
}

}  // namespace agents::rows
