#include "rows/past/place.hpp"

#include <vector>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"

namespace agents::rows {
namespace {

// What a place holds. A claim is struck out before its object is touched, and made only after the
// commit, so it is true wherever a process is killed.
struct Ledger {
  std::string definitions;  // Their digest; empty until all are made.
  Unbuilt unbuilt;
  std::map<std::string, std::string> loaded;  // The sources' digests, by their names.

  // One that cannot be read claims nothing.
  static Ledger read(const fs::path& path) {
    const std::string bytes = read_file(path).value_or("");
    Decoder in(bytes);
    const Ledger ledger{std::string(in.text()), in.pairs<Unbuilt>(), in.pairs<Unbuilt>()};
    return in.finish("ledger") ? ledger : Ledger();
  }

  Result<void> write(const fs::path& path) const {
    return write_private_file(path,
                              Encoder().text(definitions).pairs(unbuilt).pairs(loaded).bytes());
  }
};

std::string digest_of_definitions(const Snapshot& state) {
  Encoder out;
  for (const Object& object : state.objects) {
    out.text(object.type).text(object.name).text(object.definition);
  }
  for (const Table& table : state.tables) {  // An inheriting table's text lacks their order.
    out.text(table.name).number(table.columns.size());
    for (const Column& column : table.columns) out.text(column.name);
  }
  return Digest::of(out.bytes()).hex();
}

Result<void> check_is_built(const Needs& needs, const Unbuilt& unbuilt, bool hides) {
  const auto refuse = [](std::string message, const std::string& cause) {
    return fail(ErrorCode::kUnsupported, std::move(message), cause,
                on_command_line("if a grant mends that, run `agents gc` and try again"));
  };
  if (const auto copier = unbuilt.find(kUnbuiltCopier); hides && copier != unbuilt.end()) {
    return refuse("cannot tell which columns were hidden then", copier->second);
  }
  for (const auto* list : {&needs.sources, &needs.others}) {
    for (const Source* source : *list) {
      const auto found = unbuilt.find(source->name);
      const bool matters = !source->digest.empty() ||
                           (list == &needs.sources && source->kind != Source::Kind::kImplicit);
      if (found == unbuilt.end() || !matters) continue;
      return refuse("the server cannot show " + quote(source->name) + " as it was", found->second);
    }
  }
  return {};
}

bool gives_a_row(sql::Connection& connection, const std::string& query) {
  const auto cursor = connection.execute(query, sql::Intent::kRead);
  Row row;
  return cursor && (*cursor)->next(row).value_or(false) && (*cursor)->next(row).has_value();
}

std::vector<const Source*> not_loaded(const Needs& needs, const Ledger& ledger,
                                      sql::Connection* connection) {
  std::vector<const Source*> missing;
  for (const auto* list : {&needs.sources, &needs.others}) {
    for (const Source* source : *list) {
      if (source->digest.empty()) continue;
      const auto claim = ledger.loaded.find(source->name);
      const bool is_there = connection != nullptr && claim != ledger.loaded.end() &&
                            claim->second == source->digest &&
                            (source->probe.empty() || gives_a_row(*connection, source->probe));
      if (!is_there) missing.push_back(source);
    }
  }
  return missing;
}

Result<void> load_source(Place& place, const Source& source, bool hides) {
  auto loaded = place.load(source);
  if (!loaded && hides && loaded.error().code == ErrorCode::kEngine) {
    loaded = fail(ErrorCode::kEngine, "the database refused them");  // It may quote a value.
  }
  return retitled(std::move(loaded), "cannot load the earlier rows of " + quote(source.name));
}

}  // namespace

Result<void> check_is_stored(const Needs& needs) {
  for (const Source* source : needs.sources) {
    if (source->absence.empty()) continue;
    return fail(ErrorCode::kNotFound, "the checkpoint has no rows of " + quote(source->name),
                source->absence, "leave it out of the query, or ask about the present");
  }
  for (const Source* source : needs.others) {
    if (source->absence.empty()) continue;
    return fail(ErrorCode::kNotFound, "the checkpoint has no rows of " + quote(source->name),
                source->absence + ", and " + quote(needs.opaque) + " may read any table",
                "read the tables by their names instead");
  }
  return {};
}

Result<std::unique_ptr<sql::Connection>> open_place(Place& place, const Snapshot& state,
                                                    const Needs& needs, const fs::path& ledger,
                                                    bool hides) {
  Ledger held = Ledger::read(ledger);
  const std::string definitions = digest_of_definitions(state);
  std::unique_ptr<sql::Connection> connection;
  if (held.definitions == definitions) {
    auto found = place.connect();
    if (found || found.error().code != ErrorCode::kNotFound) connection = TRY(std::move(found));
  }
  if (!connection) {
    TRY(Ledger().write(ledger));
    Unbuilt unbuilt = TRY(place.build());
    held = {.definitions = definitions, .unbuilt = std::move(unbuilt)};
    TRY(held.write(ledger));
  }
  TRY(check_is_built(needs, held.unbuilt, hides));
  const std::vector<const Source*> missing = not_loaded(needs, held, connection.get());
  if (missing.empty() && connection) return connection;
  connection.reset();
  for (const Source* source : missing) {
    held.loaded.erase(source->name);
    TRY((place.loads_in_one_step() ? held : Ledger()).write(ledger));
    TRY(load_source(place, *source, hides));
    held.loaded[source->name] = source->digest;
    TRY(held.write(ledger));
  }
  return place.connect();
}

}  // namespace agents::rows
