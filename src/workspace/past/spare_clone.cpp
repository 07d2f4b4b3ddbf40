#include "workspace/past/spare_clone.hpp"

#include <algorithm>

#include "agents/cloneable.hpp"
#include "base/hash.hpp"
#include "base/os/paths.hpp"
#include "workspace/sandboxes/clone.hpp"

namespace agents::workspace {
namespace {

bool is_reached_alike(const ResourceRecord& one, const ResourceRecord& other) {
  return one.fields == other.fields && one.secret_files == other.secret_files &&
         one.env_file == other.env_file;
}

}  // namespace

SpareCloneLease::~SpareCloneLease() {
  auto* clone = clone_.as<Cloneable>();
  if (!passing_ || clone == nullptr) return;
  std::ignore = without_exceptions([&] { return clone->remove_clone({}); });
}

Result<SpareClone> SpareCloneLease::get() {
  if (!clone_.handler) {
    TRY(original_.require<Cloneable>("clones"));
    clone_ = TRY(unit_.home().is_read_only() || original_.record.id.empty() ? bind_passing()
                                                                            : bind_lasting());
  }
  return SpareClone{*clone_.handler, folder_};
}

Result<BoundResource> SpareCloneLease::bind(ResourceRecord record) {
  record.name = original_.record.name;  // For messages.
  return unit_.bind_wherever(record);
}

Result<BoundResource> SpareCloneLease::bind_lasting() {
  const std::string id = spare_clone_id(original_.record.id, original_.location.text);
  folder_ = unit_.home().sandboxes() / id;
  ResourceRecord record = TRY(hidden_clone_of(original_, id, folder_));
  TRY(unit_.lock({&record}, context_));
  BoundResource clone = TRY(bind(record));
  record.location = clone.location.text;
  const std::vector<ResourceRecord> records = TRY(unit_.catalog().resources());
  const auto known = std::ranges::find(records, id, &ResourceRecord::id);
  if (known == records.end() || !is_reached_alike(*known, record)) {
    TRY(unit_.catalog().save_resource(record));
  }
  TRY(make_folders(folder_, 0700));
  return clone;
}

Result<BoundResource> SpareCloneLease::bind_passing() {
  folder_ = passing_.emplace(TRY(TemporaryFolder::create(unit_.home().scratch()))).path();
  return bind(TRY(hidden_clone_of(original_, random_hex(kCloneIdDigits), folder_)));
}

}  // namespace agents::workspace
