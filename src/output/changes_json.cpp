#include <fmt/core.h>

#include "output/changes.hpp"

namespace agents::output {
namespace {

void write_object(JsonWriter& json, const ObjectChange& object) {
  json.begin_object().key("change").text(to_string(object.kind));
  json.key("type").text(object.type).key("name").text(object.name);
  json.key("before").text_or_null(object.before).key("after").text_or_null(object.after);
  json.key("details").texts(object.details).end_object();
}

void write_cells(JsonWriter& json, const std::vector<CellChange>& cells, Value CellChange::* side) {
  json.begin_object();
  for (const CellChange& cell : cells) json.key(cell.column).cell(cell.*side);
  json.end_object();
}

void write_row(JsonWriter& json, const RowChange& row) {
  json.begin_object().key("change").text(to_string(row.kind)).key("key").begin_object();
  for (const Cell& cell : row.key) json.key(cell.column).cell(cell.value);
  json.end_object();
  if (row.kind != ChangeKind::kAdded) {
    write_cells(json.key("before"), row.cells, &CellChange::before);
  }
  if (row.kind != ChangeKind::kRemoved) {
    write_cells(json.key("after"), row.cells, &CellChange::after);
  }
  json.end_object();
}

void write_table(JsonWriter& json, const TableChange& table) {
  json.begin_object().key("name").text(table.name).key("inserted").number(table.inserted);
  json.key("deleted").number(table.deleted).key("updated").number(table.updated);
  json.key("rows").array(table.rows, write_row);
  json.key("truncated").boolean(table.rows.size() < table.total()).end_object();
}

void write_database(JsonWriter& json, const DatabaseChanges& database) {
  json.key("schema").array(database.objects, write_object);
  json.key("tables").array(database.tables, write_table);
}

void write_state(JsonWriter& json, const std::optional<FileState>& state) {
  if (!state) {
    json.null();
    return;
  }
  json.begin_object().key("type").text(to_string(state->type));
  json.key("mode").text(fmt::format("{:04o}", state->mode)).key("size").number(state->size);
  if (state->type == FileType::kSymlink) json.exact_text("target", state->link_target);
  json.end_object();
}

void write_file(JsonWriter& json, const FileChange& file) {
  json.begin_object().key("change").text(to_string(file.kind)).exact_text("path", file.path);
  write_state(json.key("before"), file.before);
  write_state(json.key("after"), file.after);
  json.key("content_changed").boolean(file.content_changed).key("binary").boolean(file.binary);
  json.key("lines_added").number(file.lines_added).key("lines_removed").number(file.lines_removed);
  json.exact_text("patch", file.patch).key("patch_omitted").boolean(file.patch_omitted);
  json.key("details").texts(file.details);
  if (!file.database.empty()) write_database(json, file.database);
  if (!file.data.empty()) {
    write_database(json.key("data").begin_object(), file.data);
    json.end_object();
  }
  json.end_object();
}

void write_ref(JsonWriter& json, const RefChange& ref) {
  json.begin_object().key("name").text(ref.name);
  json.key("before").text_or_null(ref.before).key("after").text_or_null(ref.after).end_object();
}

void write_repository(JsonWriter& json, const RepositoryChange& repository) {
  json.begin_object().exact_text("path", repository.path);
  json.key("files_changed").number(repository.files_changed);
  json.key("refs").array(repository.refs, write_ref).end_object();
}

}  // namespace

void write_members(JsonWriter& json, const ResourceChanges& changes) {
  json.key("resource").text(changes.resource).key("changed").boolean(!changes.empty());
  json.key("summary").text(summarize(changes));
  json.key("before").text(to_string(changes.before)).key("after").text(to_string(changes.after));
  write_database(json, changes.database);
  json.key("files").array(changes.files, write_file);
  json.key("repositories").array(changes.repositories, write_repository);
  json.key("notes").texts(changes.notes);
}

void write_members(JsonWriter& json, const ChangeSet& changes) {
  json.key("from").text_or_null(changes.from).key("to").text_or_null(changes.to);
  json.key("changed").boolean(!changes.empty());
  json.key("resources")
      .array(changes.resources, [](JsonWriter& out, const ResourceChanges& resource) {
        write_members(out.begin_object(), resource);
        out.end_object();
      });
  json.key("notes").texts(changes.notes);
}

}  // namespace agents::output
