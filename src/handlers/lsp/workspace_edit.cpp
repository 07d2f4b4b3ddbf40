#include "handlers/lsp/workspace_edit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::lsp {
namespace {

struct Replacement {
  Span span;
  std::string text;
};
using Replacements = std::vector<Replacement>;

Failure unfit(const std::string& file, std::string why) {
  return fail(ErrorCode::kConflict, "the server's edit does not fit " + quote(file), std::move(why),
              "nothing was changed; if another program was editing the file, try again");
}

// An edit of many lines, as the names that it replaces. So all other bytes stay as they are, even
// if the server has read the file with other line ends or in another encoding. Nothing if the edit
// changes more.
std::optional<Replacements> as_names(const SourceText& source, Span span, std::string_view text,
                                     const Renaming& renaming) {
  if (span.begin == 0 && text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  const std::string_view old = source.text();
  Replacements names;
  std::size_t i = span.begin;
  std::size_t j = 0;
  while (i < span.end && j < text.size()) {
    if (has_word_at(old, i, renaming.from) && has_word_at(text, j, renaming.to)) {
      names.push_back({{i, i + renaming.from.size()}, renaming.to});
      i += renaming.from.size();
      j += renaming.to.size();
    } else if (const bool is_stray = old[i] != source.body()[i]; is_stray || old[i] == text[j]) {
      ++i;
      j += is_stray ? character_size(text[j]) : 1;
    } else if (old.substr(i).starts_with("\r\n") && text[j] == '\n') {
      ++i;
    } else {
      return std::nullopt;
    }
  }
  if (i != span.end || j != text.size()) return std::nullopt;
  return names;
}

Result<Replacements> replacements_of(Project& project, const std::string& file, const Json& edits,
                                     const Renaming& renaming) {
  const SourceText& source = *TRY(project.source(file));
  if (!edits.is_array()) return unfit(file, "it is malformed");
  Replacements replacements;
  for (const Json& edit : edits.items()) {
    const std::optional<Span> span = span_of(edit["range"], source, project.unit());
    const std::optional<std::string_view> text = edit["newText"].text();
    if (!span || !text) return unfit(file, "it names a place that the file does not have");
    const std::string_view old = source.slice(*span);
    if (old.find_first_of("\r\n") != std::string_view::npos || old == source.text()) {
      const auto names = as_names(source, *span, *text, renaming);
      if (!names) return unfit(file, "it changes more than the name");
      std::ranges::copy(*names, std::back_inserter(replacements));
    } else if (*text == renaming.to && old != renaming.from) {
      return unfit(file, fmt::format("it would replace {} at {}", quote(old),
                                     TRY(project.describe({file, span->begin}))));
    } else {
      replacements.push_back({*span, std::string(*text)});
    }
  }
  return replacements;
}

Result<EditedFile> replaced(const std::string& file, const SourceText& source,
                            Replacements replacements) {
  // Insertions at one place keep their order.
  std::ranges::stable_sort(replacements, {}, [](const Replacement& each) {
    return std::pair(each.span.begin, each.span.end);
  });
  const std::string_view body = source.body();
  EditedFile edited{.before = source.bytes(),
                    .after = source.bytes().substr(0, source.bytes().size() - body.size()),
                    .edits = replacements.size()};
  std::size_t done = 0;
  for (const Replacement& each : replacements) {
    if (each.span.begin < done) return unfit(file, "two of its parts overlap");
    edited.after.append(body, done, each.span.begin - done).append(each.text);
    done = each.span.end;
  }
  edited.after.append(body, done);
  return edited;
}

struct DocumentEdit {
  std::string uri;
  std::optional<std::int64_t> version;
  Json edits;
};

Result<std::vector<DocumentEdit>> documents_in(const Json& edit) {
  std::vector<DocumentEdit> documents;
  for (const Json& change : edit["documentChanges"].items()) {
    if (const auto kind = change["kind"].text()) {
      return fail(ErrorCode::kUnsupported, fmt::format("the server wants to {} a file", *kind),
                  "a rename only edits files; nothing was changed",
                  "move the file yourself, and edit what refers to it");
    }
    const Json document = change["textDocument"];
    documents.push_back({std::string(document["uri"].text().value_or("")),
                         document["version"].integer(), change["edits"]});
  }
  if (edit["documentChanges"].is_array()) return documents;
  for (const std::string& uri : edit["changes"].keys()) {
    documents.push_back({uri, std::nullopt, edit["changes"][uri]});
  }
  return documents;
}

Result<std::string> file_named_by(const Project& project, const std::string& uri) {
  const std::optional<fs::path> path = path_of(uri);
  auto file = path ? project.files().name_of(*path)
                   : fail(ErrorCode::kPermissionDenied, quote(uri) + " is not a local file");
  if (!file) advise(file.error(), "nothing was changed; rename only what the project defines");
  return retitled(std::move(file), "the rename reaches beyond the resource");
}

}  // namespace

Result<EditedFiles> evaluate_edit(Project& project, const Json& edit, const Renaming& renaming) {
  EditedFiles files;
  for (const DocumentEdit& document : TRY(documents_in(edit))) {
    const std::string file = TRY(file_named_by(project, document.uri));
    const std::optional<std::int64_t> version = project.server().version_of(file);
    if (document.version && version && *document.version != *version) {
      return unfit(file, "it was made for another version of the file");
    }
    Replacements replacements = TRY(replacements_of(project, file, document.edits, renaming));
    EditedFile edited = TRY(replaced(file, *TRY(project.source(file)), std::move(replacements)));
    if (edited.after == edited.before) continue;
    // A link gives a file a second name.
    if (files.try_emplace(file, edited).first->second.after != edited.after) {
      return unfit(file, "it edits the file twice, in different ways");
    }
  }
  return files;
}

Result<EditedFiles> evaluate_uses(Project& project, const std::set<Place>& uses,
                                  const Renaming& renaming) {
  std::map<std::string, Replacements> by_file;
  for (const auto& [file, offset] : uses) {
    if (has_word_at(TRY(project.source(file))->text(), offset, renaming.from)) {
      by_file[file].push_back({{offset, offset + renaming.from.size()}, renaming.to});
    }
  }
  EditedFiles files;
  for (auto& [file, replacements] : by_file) {
    files[file] = TRY(replaced(file, *TRY(project.source(file)), std::move(replacements)));
  }
  return files;
}

}  // namespace agents::lsp
