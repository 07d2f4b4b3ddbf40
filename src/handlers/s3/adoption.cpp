#include "handlers/s3/adoption.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/s3/snapshot.hpp"
#include "s3/address.hpp"
#include "s3/inspection.hpp"

namespace agents::s3 {
namespace {

// Some stores and proxies resolve dots.
bool may_lead_elsewhere(std::string_view key) {
  const auto is_dots = [](std::string_view part) { return part == "." || part == ".."; };
  return key.starts_with(kClonesPrefix) || std::ranges::any_of(split(key, '/'), is_dots);
}

// Any other header could make the upload copy another object, or open it to others.
bool has_only(const Headers& headers, bool (*is_known)(std::string_view)) {
  return std::ranges::all_of(headers, [&](const auto& header) {
    const std::string line = header.first + header.second;
    return is_known(header.first) && !contains(header.first, ':') &&
           line.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos;
  });
}

Result<void> check_object(const Object& object, const engines::Adoption& adoption, const Job& job) {
  if (!has_only(object.metadata, is_metadata) || !has_only(object.extras, is_extra)) {
    return engines::not_genuine(quote(object.key) + " has a header that is no metadata");
  }
  if (!as_file(object).is_blob()) return {};
  const store::Blob blob = TRY(store::load_blob(object.content, job.store));
  if (blob.size == object.size) return adoption.check(blob, job);
  return engines::not_genuine("the size of " + quote(object.key) + " is not that of its content");
}

}  // namespace

Result<Manifest> adopt_objects(const Manifest& state, engines::Adoption& adoption, const Job& job) {
  Snapshot snapshot = TRY(load_snapshot(state, job.store));
  Objects& objects = snapshot.objects;
  if (std::ranges::adjacent_find(objects, std::greater_equal(), &Object::key) != objects.end()) {
    return engines::not_genuine("its keys are out of order");
  }
  for (Object& object : objects) {
    object.stamp.clear();
    if (!object.is_captured()) continue;
    TRY(check_object(object, adoption, job));
    object.etag.clear();  // A capture would take this content for any object with that ETag.
    if (adoption.is_pulled && adoption.fits && may_lead_elsewhere(object.key)) {
      object.omission = "its key could lead out of the prefix, so not restored";
    }
  }
  return save_snapshot(snapshot, job.store);
}

}  // namespace agents::s3
