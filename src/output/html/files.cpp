#include "output/html/files.hpp"

#include "output/html/database.hpp"
#include "output/html/entries.hpp"
#include "output/html/excerpt.hpp"
#include "output/html/patch.hpp"

namespace agents::output::html {
namespace {

constexpr std::size_t kLineBytes = 1000;

// A new path's mode is worth a word if it can be run, or if anyone can write to it.
std::string remarks_on(const FileChange& file) {
  std::string remarks = summarize(file);
  if (file.before || !file.after || file.after->type == FileType::kSymlink) return remarks;
  const std::uint32_t plain = file.after->type == FileType::kDirectory ? 0775 : 0664;
  if ((file.after->mode & ~plain) == 0) return remarks;
  return fmt::format("mode {:04o}{}{}", file.after->mode, remarks.empty() ? "" : ", ", remarks);
}

Html render_content(const FileChange& file, Detail detail, std::size_t room) {
  if (const DatabaseChanges& tables = file.data.empty() ? file.database : file.data;
      !tables.empty()) {
    return markup("<div class=nested>\n{}</div>\n", render_database(tables, detail, room));
  }
  if (detail == Detail::kNames) return {};
  if (!file.patch_omitted) return render_patch(file.patch, kLineBytes, room);
  return left_out("its lines",
                  markup("The resource has too many that changed. "
                         "<code>agents resource read</code> prints a file as it is now."));
}

Html render_repository(const RepositoryChange& repository, std::size_t room) {
  const auto [refs, rest] = fit(repository.refs, room, [](const RefChange& ref, std::size_t) {
    return markup("<dt>{}</dt><dd>{}</dd>\n", excerpt(ref.name), excerpt(summarize(ref)));
  });
  return render_entry(
      {.name = repository.path + "/",
       .remarks = Html(summarize(repository)),
       .body = (refs.empty() ? Html() : markup("<dl class=refs>\n{}</dl>\n", refs)) +
               more_left_out(rest.size(), "ref")});
}

}  // namespace

Entry entry_of(const FileChange& file, Detail detail, std::size_t room) {
  return {.kind = file.kind,
          .name = shown_path(file),
          .remarks = excerpt(remarks_on(file)),
          .body = render_content(file, detail, room)};
}

Html render_files(const ResourceChanges& changes, Detail detail, std::size_t room) {
  const auto git = fit(changes.repositories, room / 4, render_repository);
  const auto files = fit(changes.files, room_after(git.html, room),
                         [&](const FileChange& each, std::size_t share) {
                           return render_entry(entry_of(each, detail, share));
                         });
  return render_group("Files", files.html + more_left_out(files.rest.size(), "path")) +
         render_group("Git", git.html + more_left_out(git.rest.size(), ".git folder"));
}

}  // namespace agents::output::html
