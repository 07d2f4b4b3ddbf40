#include "remote/push.hpp"

#include <algorithm>
#include <mutex>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "remote/notice.hpp"

namespace agents::remote {
namespace {

// What no other machine would accept.
Result<void> check_portable(const catalog::Checkpoint& checkpoint) {
  const std::string record = encode_checkpoint(checkpoint);
  if (record.size() + kTagSize + kLabelSize > kMaxRecordSize) {
    return fail(ErrorCode::kUnsupported, "its record is larger than " + human_size(kMaxRecordSize));
  }
  if (decode_checkpoint(record)) return {};
  return fail(ErrorCode::kUnsupported, "its time, or the name of a resource, is out of range");
}

class Push {
 public:
  Push(Repository& repository, store::Store& store, Checkpoints checkpoints, const Context& context)
      : repository_(repository),
        store_(store),
        checkpoints_(std::move(checkpoints)),
        context_(context) {}

  Result<Pushed> run() {
    for (const catalog::Checkpoint& checkpoint : checkpoints_) {
      const auto portable = check_portable(checkpoint);
      if (!portable) result_.failed[checkpoint.id] = portable.error();
    }
    leave_out_failed();
    TRY(repository_.check_removals());
    Turn turn = TRY(Turn::take(repository_, context_));
    TRY(repository_.keys().prepare_to_write(repository_.storage(), context_));
    constexpr int kMostRounds = 3;
    for (int rounds = 0; rounds < kMostRounds; ++rounds) {
      if (TRY(run_round(turn))) return finish(turn);
    }
    return fail(ErrorCode::kBusy, "gc keeps taking this push for one that was abandoned",
                "the clocks of the machines differ by more than a day", "set this machine's clock");
  }

 private:
  // False if gc has given it up meanwhile, and so may have deleted packs that it relied on. After a
  // failure the notice stays, since a request may still be on its way.
  Result<bool> run_round(Turn& turn) {
    Writer writer;
    TRY(turn.post_notice(writer, context_));
    TRY(repository_.refresh_packs(context_));
    TRY(repository_.check_removals());
    TRY(send_chunks(writer));
    if (!TRY(turn.notice_stands(context_))) return false;
    TRY(send_records());
    return turn.notice_stands(context_);
  }

  Pushed finish(Turn& turn) {
    for (const catalog::Checkpoint& checkpoint : checkpoints_) repository_.set_whole(checkpoint.id);
    if (const auto withdrawn = turn.withdraw_notice(context_); !withdrawn) {
      result_.warnings.push_back("gc may free nothing on the remote for a day: " +
                                 withdrawn.error().message);
    }
    return std::move(result_);
  }

  void leave_out_failed() {
    std::erase_if(checkpoints_, [&](const auto& each) { return result_.failed.contains(each.id); });
  }

  Result<void> send_chunks(Writer& writer) {
    const NodeSource nodes = nodes_in(store_, context_);
    Reach reach = TRY(walk(checkpoints_, nodes));
    std::erase_if(reach.ids, [&](const Digest& id) {
      return std::ranges::any_of(repository_.copies(id), [&](const Copy& copy) {
        return repository_.is_dependable(*copy.pack);
      });
    });
    const std::vector<Batch> batches =
        TRY(plan_packs(reach.ids, [&](const Digest& id) { return store_.stored_size(id); }));
    std::uint64_t bytes = 0;
    for (const Batch& batch : batches) bytes += batch.bytes;
    context_.begin("Pushing", bytes);
    TRY(parallel_requests(
        batches.size(), [&](std::size_t i) { return send_pack(writer, batches[i], reach.lost); }));
    result_.failed.merge(TRY(spoiled_checkpoints(checkpoints_, reach.lost, nodes)));
    leave_out_failed();
    return {};
  }

  Result<void> send_pack(Writer& writer, const Batch& batch, Losses& losses) {
    PackBuilder pack = TRY(repository_.new_pack(writer, batch));
    for (const Digest& id : batch.ids) {
      TRY(context_.check());
      const auto record = store_.get_record(id);
      if (record) {
        TRY(pack.add(id, *record));
        continue;
      }
      if (record.error().code != ErrorCode::kDamaged) return Failure(record.error());
      const std::scoped_lock lock(mutex_);
      losses.emplace(id, record.error());
    }
    TRY(repository_.upload(pack, context_));
    context_.advance(batch.bytes);
    return {};
  }

  Result<void> send_records() {
    return parallel_requests(checkpoints_.size(), [&](std::size_t i) -> Result<void> {
      if (TRY(repository_.has_record(checkpoints_[i].id, context_))) return {};
      TRY(repository_.write_record(checkpoints_[i], context_));
      const std::scoped_lock lock(mutex_);
      result_.written.insert(checkpoints_[i].id);
      return {};
    });
  }

  Repository& repository_;
  store::Store& store_;
  Checkpoints checkpoints_;
  const Context& context_;
  std::mutex mutex_;
  Pushed result_;
};

}  // namespace

Result<Pushed> push(Repository& repository, store::Store& store, Checkpoints checkpoints,
                    const Context& context) {
  if (checkpoints.empty() && repository.keys().damaged().empty()) return Pushed();
  return Push(repository, store, std::move(checkpoints), context).run();
}

}  // namespace agents::remote
