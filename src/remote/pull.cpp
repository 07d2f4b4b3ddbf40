#include "remote/pull.hpp"

#include <atomic>

#include "base/errors.hpp"
#include "remote/download.hpp"

namespace agents::remote {
namespace {

Result<Losses> receive(Repository& repository, store::Store& store, std::vector<Digest> ids,
                       const Context& context) {
  constexpr std::uint64_t kCommitBytes = std::uint64_t{32} << 20U;
  constexpr int kMostRefreshes = 4;
  std::atomic<std::uint64_t> received = 0;
  const auto keep = [&](const Digest& id, std::string_view record) -> Result<void> {
    TRY(store.put_record(id, record));
    const std::uint64_t before = received.fetch_add(record.size());
    const bool is_due = (before + record.size()) / kCommitBytes > before / kCommitBytes;
    return is_due ? store.commit() : Result<void>();
  };
  for (int refreshes = 0;; ++refreshes) {
    Losses losses = TRY(download(repository, ids, keep, context));
    // gc may have moved them to other packs.
    if (losses.empty() || refreshes == kMostRefreshes || !TRY(repository.refresh_packs(context))) {
      return losses;
    }
    ids = ids_of(losses);
  }
}

Result<std::vector<Digest>> absent_from(store::Store& store, const std::vector<Digest>& ids) {
  std::vector<Digest> absent;
  for (const Digest& id : ids) {
    if (!TRY(store.contains(id))) absent.push_back(id);
  }
  return absent;
}

Result<Errors> receive_all(Repository& repository, store::Store& store,
                           const Checkpoints& checkpoints, const Context& context) {
  const NodeSource here = nodes_in(store, context);
  // Reading a chunk that the store lacks would mark it as lost.
  const NodeSource nodes = [&](std::vector<Digest> ids, const ChunkSink& sink) -> Result<Losses> {
    Losses losses = TRY(receive(repository, store, TRY(absent_from(store, ids)), context));
    std::erase_if(ids, [&](const Digest& id) { return losses.contains(id); });
    ids = ids_of(TRY(here(ids, sink)));  // Those that turn out to be damaged here.
    losses.merge(TRY(receive(repository, store, ids, context)));
    losses.merge(TRY(here(ids, sink)));
    return losses;
  };
  context.begin("Reading the remote", 0);
  Reach reach = TRY(walk(checkpoints, nodes));
  std::vector<Digest> wanted = TRY(absent_from(store, reach.ids));
  std::erase_if(wanted, [&](const Digest& id) { return reach.lost.contains(id); });
  std::uint64_t bytes = 0;
  for (const Digest& id : wanted) {
    if (const auto copies = repository.copies(id); !copies.empty()) {
      bytes += copies.front().entry->length;
    }
  }
  context.begin("Pulling", bytes);
  reach.lost.merge(TRY(receive(repository, store, std::move(wanted), context)));
  return spoiled_checkpoints(checkpoints, reach.lost, nodes);
}

template <class T>
Result<T> committed(store::Store& store, Result<T> result) {
  const Result<void> durable = store.commit();
  if (result) TRY(durable);
  return result;
}

}  // namespace

Result<Errors> pull(Repository& repository, store::Store& store, const Checkpoints& checkpoints,
                    const Context& context) {
  if (checkpoints.empty()) return Errors();
  TRY(store.inspect(0, context));  // So that no damaged chunk passes for one that is here.
  return committed(store, receive_all(repository, store, checkpoints, context));
}

Result<Losses> fetch(Repository& repository, store::Store& store, std::vector<Digest> ids,
                     const Context& context) {
  return committed(store, receive(repository, store, std::move(ids), context));
}

}  // namespace agents::remote
