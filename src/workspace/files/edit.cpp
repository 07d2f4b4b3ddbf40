#include "workspace/files/edit.hpp"

#include <fmt/core.h>

#include "base/binary.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/conditional_source.hpp"
#include "workspace/files/substitution.hpp"
#include "workspace/files/text_files.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kMaxEditedBytes = 64'000'000;
constexpr int kEditAttempts = 5;

}  // namespace

FileEdit::FileEdit(const BoundResource& resource, std::string_view path, std::string_view old_text,
                   std::string_view new_text)
    : resource_(resource), path_(path), old_text_(old_text), new_text_(new_text) {
  // That is how its text was read.
  if (resource.handler_type == "lsp" && path_.ends_with('#')) path_.remove_suffix(1);
}

Result<void> FileEdit::check(const Context& context) const {
  if (resource_.as<Queryable>() != nullptr) {
    return fail(ErrorCode::kUnsupported, "it is a database, and has no files", {}, write_instead());
  }
  TRY(substitute(TRY(read(context)), old_text_, new_text_));
  return {};
}

Result<WriteResult> FileEdit::apply(Writable& files, const Context& context) const {
  for (int attempt = 1;; ++attempt) {
    const std::string before = TRY(read(context));
    const std::string after = TRY(substitute(before, old_text_, new_text_));
    bool overtaken = false;
    const auto is_current = [&]() -> Result<bool> { return TRY(read(context)) == before; };
    const auto give_way = [&] {
      overtaken = true;
      return fail(ErrorCode::kConflict, "another program is writing to the file",
                  "nothing was changed", "try again when it has finished");
    };
    Result<WriteResult> written = files.write_from(
        path_, handlers::ConditionalSource{source_of(after), is_current, give_way}, context);
    if (written) written->message = "edited " + (path_.empty() ? "the file" : quote(path_));
    if (!overtaken || attempt == kEditAttempts) return written;
  }
}

Result<std::string> FileEdit::read(const Context& context) const {
  std::string text;
  const auto keep = [&](std::string_view bytes) -> Result<void> {
    if (text.size() + bytes.size() > kMaxEditedBytes) {
      return fail(ErrorCode::kUnsupported,
                  "the file is larger than " + human_size(kMaxEditedBytes));
    }
    text += bytes;
    return {};
  };
  TRY(read_text(resource_, path_, keep, context));
  if (const auto kind = binary_kind(text)) {
    return fail(ErrorCode::kUnsupported, fmt::format("the file is {}", *kind),
                "only text in UTF-8, or another encoding that extends ASCII, can be edited");
  }
  return text;
}

}  // namespace agents::workspace
