#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "remote/storage.hpp"
#include "s3/bucket.hpp"

namespace agents::remote {
namespace {

class BucketStorage final : public Storage {
 public:
  explicit BucketStorage(std::unique_ptr<s3::Client> client) : client_(std::move(client)) {}

  std::string location() const override { return client_->address().location().text; }

  Result<Listing> list(std::string_view folder, const Context& context) override {
    auto objects = s3::list_objects(*client_, folder, s3::Depth::kAll, context);
    if (!objects && objects.error().code == ErrorCode::kNotFound) {
      advise(objects.error(), on_command_line("create the bucket, or check the remote's URL"));
    }
    Listing listing;
    for (const s3::Object& object : TRY(std::move(objects))) listing[object.key] = object.size;
    return listing;
  }

  Result<std::optional<std::string>> get(const std::string& name, std::uint64_t offset,
                                         std::size_t size, const Context& context) override {
    constexpr std::size_t kLongestRange = std::size_t{16} << 20U;
    std::string bytes;
    while (bytes.size() < size) {
      const std::size_t wanted = std::min(size - bytes.size(), kLongestRange);
      std::optional<std::string> range =
          TRY(get_range(name, offset + bytes.size(), wanted, context));
      if (!range) return std::nullopt;
      const bool has_ended = range->size() < wanted;
      bytes = bytes.empty() ? std::move(*range) : std::move(bytes) + *range;
      if (has_ended) break;
    }
    return bytes;
  }

  Result<void> put(const std::string& name, std::string_view bytes,
                   const Context& context) override {
    TRY(client_->send({.method = "PUT", .key = name, .body = bytes}, context));
    return {};
  }

  Result<void> remove(const std::string& name, const Context& context) override {
    return s3::delete_object(*client_, name, {}, context);
  }

 private:
  Result<std::optional<std::string>> get_range(const std::string& name, std::uint64_t offset,
                                               std::size_t size, const Context& context) {
    const s3::Request request{
        .key = name, .headers = {{"range", fmt::format("bytes={}-{}", offset, offset + size - 1)}}};
    s3::Reply reply = TRY(client_->ask(request, context));
    if (reply.code == "NoSuchKey") return std::nullopt;
    if (reply.status == 416) return "";
    if (!reply.ok()) return client_->refusal(request, reply);
    if ((reply.status != 206 && offset > 0) || reply.body.size() > size) {
      return s3::unexpected_reply("it sent another range of " + quote(name));
    }
    return std::move(reply.body);
  }

  std::unique_ptr<s3::Client> client_;
};

}  // namespace

Result<std::unique_ptr<Storage>> bucket_storage(const Settings& fields) {
  return std::make_unique<BucketStorage>(TRY(s3::Client::create(fields)));
}

}  // namespace agents::remote
