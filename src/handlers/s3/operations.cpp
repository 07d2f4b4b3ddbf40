#include "handlers/s3/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "base/errors.hpp"
#include "base/os/seekable_input.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "handlers/s3/capture.hpp"
#include "handlers/s3/compare.hpp"
#include "handlers/stream_writable.hpp"
#include "s3/bucket.hpp"
#include "s3/inspection.hpp"

namespace agents::s3 {
namespace {

constexpr std::size_t kMaxKeySize = 1024;

// The types that matter to a browser.
constexpr auto kContentTypes =
    std::to_array<std::pair<std::string_view, std::string_view>>({{".css", "text/css"},
                                                                  {".csv", "text/csv"},
                                                                  {".gif", "image/gif"},
                                                                  {".html", "text/html"},
                                                                  {".jpeg", "image/jpeg"},
                                                                  {".jpg", "image/jpeg"},
                                                                  {".js", "text/javascript"},
                                                                  {".json", "application/json"},
                                                                  {".md", "text/markdown"},
                                                                  {".pdf", "application/pdf"},
                                                                  {".png", "image/png"},
                                                                  {".svg", "image/svg+xml"},
                                                                  {".txt", "text/plain"},
                                                                  {".xml", "application/xml"}});

std::string content_type_of(std::string_view key) {
  const std::string name = to_lower(key);
  const auto* const known =
      std::ranges::find_if(kContentTypes, [&](auto& each) { return name.ends_with(each.first); });
  return std::string(known == kContentTypes.end() ? "application/octet-stream" : known->second);
}

bool is_top(std::string_view path) {
  return path.empty() || path == "." || path == "/";
}

std::string as_folder(std::string_view path) {
  return std::string(path) + (path.ends_with('/') ? "" : "/");
}

// To S3 dots mean nothing, but some stores and proxies resolve them.
bool climbs_out(std::string_view path) {
  const fs::path resolved = fs::path("./" + std::string(path)).lexically_normal();
  return *resolved.begin() == "..";
}

Result<std::string> key_for(const Address& address, std::string_view path) {
  if (is_top(path)) {
    return fail(ErrorCode::kInvalidArgument, "nothing inside the resource was named", {},
                "give an object's key" + see(Action::kList));
  }
  if (!is_utf8(path) || address.prefix.size() + path.size() > kMaxKeySize) {
    return fail(ErrorCode::kInvalidArgument, quote(shorten(printable(path), 60)) + " is not a key",
                {}, "a key is UTF-8, and with the prefix at most 1,024 bytes long");
  }
  if (climbs_out(path) || address.is_reserved(as_folder(path))) {
    return fail(ErrorCode::kPermissionDenied, quote(path) + " is outside the resource", {},
                "give a key below its prefix" + see(Action::kList));
  }
  return std::string(path);
}

Failure missing(std::string_view path) {
  return fail(ErrorCode::kNotFound, quote(path) + " does not exist", {}, see(Action::kList));
}

// The object at the path, or else those in the folder, as they are listed.
Result<Objects> objects_at(Client& client, std::string_view path, const Context& context) {
  const std::string key = TRY(key_for(client.address(), path));
  if (!key.ends_with('/')) {
    if (auto object = TRY(find_object(client, key, context))) return Objects{std::move(*object)};
  }
  return list_objects(client, as_folder(key), Depth::kAll, context);
}

// A new key may not make one name both an object and a folder: some stores then hide one of them.
Result<void> check_new_key(Client& client, const std::string& key, const Context& context) {
  if (!TRY(list_objects(client, key + "/", Depth::kFirstKey, context)).empty()) {
    return fail(ErrorCode::kInvalidArgument, quote(key) + " is a folder", {},
                "give the key of an object in it");
  }
  for (auto slash = key.find('/', 1); slash != std::string::npos;
       slash = key.find('/', slash + 1)) {
    const std::string above = key.substr(0, slash);
    if (!above.ends_with('/') && TRY(find_object(client, above, context))) {
      return fail(ErrorCode::kInvalidArgument, quote(above) + " is an object, not a folder", {},
                  "choose another key");
    }
  }
  return {};
}

struct Write {
  std::optional<Object> replaced;
  Object object;
  Bytes bytes;
};

// Parts are read in parallel and counted beforehand.
Bytes bytes_in(const SeekableInput& input) {
  const auto read = [input](std::uint64_t offset, std::size_t size) -> Result<std::string> {
    std::string piece(size, '\0');
    TRY(input.read_at(offset, piece));
    return piece;
  };
  return {input.size(), read};
}

Result<Write> prepare_write(Client& client, std::string_view path, const ByteSource& source,
                            const fs::path& scratch, const Context& context) {
  const std::string key = TRY(key_for(client.address(), path));
  if (key.ends_with('/')) {
    return fail(ErrorCode::kInvalidArgument, quote(key) + " names a folder", {},
                "give the key of the object to write");
  }
  if (key.starts_with('/') || key.starts_with("./")) {
    return fail(ErrorCode::kInvalidArgument, quote(key) + " would be taken literally", {},
                "give the key without that start");
  }
  Write write{.replaced = TRY(find_object(client, key, context)), .object = {.key = key}};
  if (!write.replaced) TRY(check_new_key(client, key, context));
  if (write.replaced && write.replaced->is_captured()) {
    write.object.metadata = write.replaced->metadata;
    write.object.extras = write.replaced->extras;
    write.object.tags = write.replaced->tags;
  }
  write.object.metadata.try_emplace("content-type", content_type_of(key));
  write.bytes = bytes_in(TRY(SeekableInput::of(source, scratch, context)));
  write.object.size = write.bytes.size;
  return write;
}

WriteResult result_of(const Object& written) {
  return {
      .message = fmt::format("wrote {} to {}", count_of(written.size, "byte"), quote(written.key)),
      .bytes_written = written.size};
}

DeleteResult result_of(std::string_view path, const Objects& removed) {
  if (removed.empty()) return {quote(path) + " does not exist", false};
  if (removed.size() == 1) return {"deleted " + quote(removed[0].key), true};
  return {fmt::format("deleted {} in {}", count_of(removed.size(), "object"), quote(path)), true};
}

// Notes what one write or removal would find and leave.
class StandIn final : public StreamWritable {
 public:
  StandIn(Client& client, const fs::path& scratch, const Job& job)
      : client_(client), scratch_(scratch), job_(job) {}

  const Objects& found() const { return found_; }
  const Objects& left() const { return left_; }

  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    Write write = TRY(prepare_write(client_, path, source, scratch_, context));
    write.object.content = TRY(store_content(write.bytes, job_));
    if (write.replaced) found_ = {*write.replaced};
    left_ = {write.object};
    return result_of(write.object);
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    found_ = TRY(objects_at(client_, path, context));
    return result_of(path, found_);
  }

 private:
  Client& client_;
  const fs::path& scratch_;
  const Job& job_;
  Objects found_;
  Objects left_;
};

Failure not_captured(const Object& object, std::string_view why) {
  return fail(ErrorCode::kConflict, fmt::format("no checkpoint holds {}", quote(object.key)),
              fmt::format("it is {}, and the change could not be undone", why),
              on_command_line("to go ahead anyway, add --no-checkpoint"));
}

}  // namespace

Result<void> read_object(Client& client, std::string_view path, const ByteSink& sink,
                         const Context& context) {
  const std::string key = TRY(key_for(client.address(), path));
  const std::optional<Download> download = TRY(begin_download(client, key, context));
  if (!download) return missing(key);
  if (download->bytes.read) return stream_download(download->bytes, sink, context);
  return fail(ErrorCode::kPermissionDenied, "the store does not hand out " + quote(key),
              "it is " + download->object.omission);
}

Result<std::vector<Child>> list_folder(Client& client, std::string_view path,
                                       const Context& context) {
  const std::string folder = is_top(path) ? "" : as_folder(TRY(key_for(client.address(), path)));
  const Objects children = TRY(list_objects(client, folder, Depth::kOneLevel, context));
  if (children.empty() && !folder.empty()) {
    const std::optional<Object> object = TRY(find_object(client, std::string(path), context));
    if (!object) return missing(path);
    return std::vector<Child>{{.name = std::string(split(path, '/').back()), .size = object->size}};
  }
  std::vector<Child> found;
  for (const Object& child : children) {
    if (child.key.size() <= folder.size()) continue;
    const bool is_folder = child.key.ends_with('/');
    found.push_back({child.key.substr(folder.size()), is_folder,
                     is_folder ? std::nullopt : std::optional(child.size)});
  }
  return found;
}

Result<WriteResult> write_object(Client& client, std::string_view path, const ByteSource& source,
                                 const fs::path& scratch, const Context& context) {
  const Write write = TRY(prepare_write(client, path, source, scratch, context));
  context.begin("Writing " + write.object.key, write.object.size);
  TRY(upload(client, write.object, write.bytes, {}, context));
  return result_of(write.object);
}

Result<DeleteResult> remove_objects(Client& client, std::string_view path, const Context& context) {
  const Objects objects = TRY(objects_at(client, path, context));
  std::atomic<std::uint64_t> deleted = 0;
  auto outcome = parallel_requests(objects.size(), [&](std::size_t i) {
    return delete_object(client, objects[i].key, {}, context).map([&] { ++deleted; });
  });
  if (deleted > 0) {
    outcome =
        retitled(std::move(outcome), fmt::format("only {} of {} were deleted", with_commas(deleted),
                                                 count_of(objects.size(), "object")));
  }
  TRY(std::move(outcome));
  return result_of(path, objects);
}

Result<ResourceChanges> dry_run_change(Client& client, const Change& change,
                                       const Objects& previous, const fs::path& scratch,
                                       const DiffLimits& limits, const Job& job) {
  StandIn stand_in(client, scratch, job);
  TRY(change(stand_in));
  const Snapshot before{.objects = TRY(capture_objects(client, stand_in.found(), previous, job))};
  return compare_snapshots(before, {.objects = stand_in.left()}, limits, job);
}

Node content_at(const Objects& objects, std::string_view path) {
  const std::string folder = as_folder(path);
  Node part;
  for (const Object& object : objects) {
    if (object.is_captured() && (object.key == path || object.key.starts_with(folder))) {
      tree::add_link(as_file(object), part);
    }
  }
  return part;
}

Result<Objects> check_captured(Client& client, std::string_view path, const Scope& scope) {
  Objects objects = TRY(objects_at(client, path, {}));
  const tree::Filter filter(scope);
  TRY(parallel_requests(objects.size(), [&](std::size_t i) -> Result<void> {
    if (is_excluded(objects[i].key, filter)) return not_captured(objects[i], "excluded");
    const std::string omission = objects[i].is_captured()
                                     ? TRY(find_omission(client, objects[i].key, {}))
                                     : objects[i].omission;
    return omission.empty() ? Result<void>() : not_captured(objects[i], omission);
  }));
  return objects;
}

Result<void> check_as_seen(Client& client, std::string_view path, const Objects& seen,
                           const Context& context) {
  for (const Object& object : TRY(objects_at(client, path, context))) {
    const Object* earlier = find_key(seen, object.key);
    if (earlier != nullptr && earlier->etag == object.etag && earlier->size == object.size &&
        earlier->has_metadata_of(object) && earlier->has_tags_of(object)) {
      continue;
    }
    return fail(ErrorCode::kConflict, quote(object.key) + " changed during the checkpoint", {},
                "try again");
  }
  return {};
}

}  // namespace agents::s3
