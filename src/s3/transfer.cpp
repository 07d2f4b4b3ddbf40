#include "s3/transfer.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "s3/inspection.hpp"
#include "s3/rights.hpp"

namespace agents::s3 {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
constexpr std::size_t kMinPartSize = 8 * kMebibyte;
constexpr std::size_t kMaxParts = 10000;

Request range_request(const std::string& key, std::uint64_t offset, std::size_t size) {
  return {.key = key,
          .headers = {{"range", fmt::format("bytes={}-{}", offset, offset + size - 1)}}};
}

Failure replaced(const std::string& key) {
  return fail(ErrorCode::kConflict, quote(key) + " changed while it was read", {}, "try again");
}

Result<std::string> fetch_range(Client& client, const Object& object, std::uint64_t offset,
                                std::size_t size, const Context& context) {
  Request request = range_request(object.key, offset, size);
  request.headers.merge(conditions_for(&object));
  Reply reply = TRY(ask_for_stored(client, request, context));
  if (reply.status == 404 || reply.status == 412 || reply.status == 416)
    return replaced(object.key);
  if (!reply.ok()) return client.refusal(request, reply);
  if (bare_etag(value_of(reply.headers, "etag")) != object.etag) return replaced(object.key);
  const std::string asked = fmt::format("bytes {}-{}/{}", offset, offset + size - 1, object.size);
  if (value_of(reply.headers, "content-range") != asked || reply.body.size() != size) {
    return unexpected_reply("it sent another range of " + quote(object.key));
  }
  return std::move(reply.body);
}

// Has threads do a last step one at a time, in the order of their indexes, while the others go on
// with what comes before it. After a failure, later steps are left out.
class Turns {
 public:
  Result<void> take(std::size_t index, const std::function<Result<void>()>& step) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_ == index; });
    if (outcome_) outcome_ = without_exceptions(step);
    ++next_;
    changed_.notify_all();
    return outcome_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  Result<void> outcome_;
};

Headers headers_of(const Object& object, Headers more = {}) {
  more.insert(object.metadata.begin(), object.metadata.end());
  more.insert(object.extras.begin(), object.extras.end());
  if (!object.tags.empty()) more["x-amz-tagging"] = encode_query(object.tags);
  return more;
}

Result<std::string> text_in(const Reply& reply, const char* element) {
  pugi::xml_document document;
  const bool parsed = document.load_buffer(reply.body.data(), reply.body.size());
  std::string text = document.document_element().child_value(element);
  if (!parsed || text.empty()) return unexpected_reply(fmt::format("it sent no {}", element));
  return text;
}

// Aborted when it is destroyed, unless it was completed: a store charges for abandoned parts.
class MultipartUpload {
 public:
  MultipartUpload(Client& client, const Object& object) : client_(client), object_(object) {}
  MultipartUpload(const MultipartUpload&) = delete;
  MultipartUpload& operator=(const MultipartUpload&) = delete;
  ~MultipartUpload() {
    if (id_.empty()) return;
    std::ignore = without_exceptions([&] { return client_.ask(request("DELETE"), {}); });
  }

  // Not cancellable, since an upload whose id is lost cannot be aborted.
  Result<void> begin() {
    const Request request{"POST", object_.key, {{"uploads", ""}}, headers_of(object_)};
    id_ = TRY(text_in(TRY(client_.send(request, {})), "UploadId"));
    return {};
  }

  // Returns what complete() needs to know of the part.
  Result<std::string> add_part(std::size_t number, std::string_view bytes, const Context& context) {
    Request part = request("PUT");
    part.query["partNumber"] = std::to_string(number);
    part.body = bytes;
    const std::string etag = value_of(TRY(client_.send(part, context)).headers, "etag");
    return fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, etag);
  }

  Result<std::string> complete(const std::vector<std::string>& parts, const Headers& conditions,
                               const Context& context) {
    const std::string list =
        "<CompleteMultipartUpload>" + join(parts, "") + "</CompleteMultipartUpload>";
    Request completion = request("POST");
    completion.headers = conditions;
    completion.body = list;
    std::string etag = TRY(text_in(TRY(client_.send(completion, context)), "ETag"));
    id_.clear();
    return etag;
  }

 private:
  Request request(const char* method) const { return {method, object_.key, {{"uploadId", id_}}}; }

  Client& client_;
  const Object& object_;
  std::string id_;
};

Result<std::string> upload_parts(Client& client, const Object& object, const Bytes& bytes,
                                 const Headers& conditions, const Context& context) {
  const std::size_t part_size =
      std::max(kMinPartSize, ((bytes.size / kMaxParts / kMebibyte) + 1) * kMebibyte);
  MultipartUpload upload(client, object);
  TRY(upload.begin());
  std::vector<std::string> parts(bytes.count_pieces(part_size));
  TRY(parallel_requests(parts.size(), [&](std::size_t i) -> Result<void> {
    const std::string part = TRY(bytes.piece(i, part_size));
    parts[i] = TRY(upload.add_part(i + 1, part, context));
    context.advance(part.size());
    return {};
  }));
  return upload.complete(parts, conditions, context);
}

Result<std::string> upload_whole(Client& client, const Object& object, const Bytes& bytes,
                                 const Headers& conditions, const Context& context) {
  const std::string body = TRY(bytes.piece(0, kMinPartSize));
  const Request request{"PUT", object.key, {}, headers_of(object, conditions), body};
  const Reply reply = TRY(client.send(request, context));
  context.advance(body.size());
  return value_of(reply.headers, "etag");
}

}  // namespace

std::size_t Bytes::count_pieces(std::size_t piece_size) const {
  return std::max<std::size_t>(1, (size + piece_size - 1) / piece_size);
}

Result<std::string> Bytes::piece(std::size_t index, std::size_t piece_size) const {
  if (size == 0) return "";
  const std::uint64_t offset = index * piece_size;
  return read(offset, std::min(piece_size, size - offset));
}

Result<std::optional<Download>> begin_download(Client& client, const std::string& key,
                                               const Context& context) {
  Request request = range_request(key, 0, kRangeSize);
  Reply reply = TRY(ask_for_stored(client, request, context));
  if (reply.status == 416) {  // An empty object has no range.
    request.headers.clear();
    reply = TRY(ask_for_stored(client, request, context));
  }
  if (reply.code == "NoSuchKey") return std::nullopt;
  if (std::string omission = omission_in(reply); !omission.empty()) {
    return Download{{.key = key, .omission = std::move(omission)}};
  }
  if (!reply.ok()) return client.refusal(request, reply);
  if (reply.status != 206) reply.headers["content-length"] = std::to_string(reply.body.size());

  const Object object = TRY(describe_object(client, key, reply, context));
  if (reply.body.size() != std::min(object.size, kRangeSize)) {
    return unexpected_reply("it sent another range of " + quote(key));
  }
  const auto first = std::make_shared<std::string>(std::move(reply.body));
  const auto read = [&client, &context, object, first](std::uint64_t offset, std::size_t size) {
    return offset == 0 ? std::move(*first) : fetch_range(client, object, offset, size, context);
  };
  return Download{object, {object.size, read}};
}

Result<void> stream_download(const Bytes& bytes, const ByteSink& sink, const Context& context) {
  // The first piece is there already, and may be all that the sink wants.
  TRY(sink(TRY(bytes.piece(0, kRangeSize))));
  Turns turns;
  return parallel_requests(bytes.count_pieces(kRangeSize) - 1, [&](std::size_t i) {
    const Result<std::string> piece =
        without_exceptions([&] { return bytes.piece(i + 1, kRangeSize); });
    return turns.take(i, [&]() -> Result<void> {
      TRY(context.check());
      return piece ? sink(*piece) : Failure(piece.error());
    });
  });
}

Result<std::string> upload(Client& client, const Object& object, const Bytes& bytes,
                           const Headers& conditions, const Context& context) {
  TRY(context.check());
  const auto send = bytes.size > kMinPartSize ? upload_parts : upload_whole;
  return bare_etag(TRY(send(client, object, bytes, conditions, context)));
}

Result<void> check_may_upload(Client& client, const Object& object, const Context& context) {
  TRY(context.check());
  // An upload tells more, since policies can go by its headers; but it must not be left behind.
  if (!check_may_abort_upload(client, object.key, context)) {
    return check_may_put(client, object.key, context);
  }
  auto begun = MultipartUpload(client, object).begin();
  const bool forbidden = !begun && begun.error().code == ErrorCode::kPermissionDenied &&
                         !lacks_its_kms_key(object, begun.error());
  return forbidden ? begun : Result<void>();
}

bool lacks_its_kms_key(const Object& object, const Error& error) {
  return object.extras.contains("x-amz-server-side-encryption-aws-kms-key-id") &&
         is_about_kms_key(error.cause);
}

Headers conditions_for(const Object* expected) {
  if (expected == nullptr) return {{"if-none-match", "*"}};
  if (expected->etag.empty()) return {};
  return {{"if-match", '"' + expected->etag + '"'}};
}

}  // namespace agents::s3
