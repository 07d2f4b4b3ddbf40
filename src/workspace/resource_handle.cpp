#include "agents/resource_handle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/os/seekable_input.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "workspace/files/edit.hpp"
#include "workspace/files/search.hpp"
#include "workspace/names.hpp"
#include "workspace/past/view.hpp"
#include "workspace/sandboxes/clone_sandbox.hpp"
#include "workspace/steps/dry_run.hpp"
#include "workspace/steps/masking.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents {
namespace {

using workspace::BoundResource;
using workspace::UnitOfWork;

// Runs `operation` on the named resource. A failure reads "cannot VERB 'NAME'".
template <class Operation>
auto with_resource(const workspace::Environment& environment, const std::string& name,
                   std::string_view verb, const Context& context, Operation operation) {
  using Outcome = std::invoke_result_t<Operation, UnitOfWork&, const BoundResource&>;
  return with_unit_of_work(environment, [&](UnitOfWork& unit) -> Outcome {
    TRY(context.check());
    const workspace::ResourceRecord& record = *TRY(workspace::find_resource(unit, name));
    const auto bound = unit.bind(record);
    return retitled(bound ? operation(unit, *bound) : Outcome(Failure(bound.error())),
                    "cannot " + std::string(verb) + " " + quote(name));
  });
}

std::string cannot_at(std::string_view verb, const ResourceHandle& handle, const Moment& moment) {
  return fmt::format("cannot {} {} at checkpoint {}", verb, quote(handle.name()),
                     moment.checkpoint_id);
}

Result<void> check_present(const ResourceHandle& handle, std::string_view verb) {
  const std::optional<Moment>& moment = handle.moment();
  if (!moment) return {};
  return fail(ErrorCode::kReadOnly, cannot_at(verb, handle, *moment),
              "an earlier state can only be read",
              "use the resource as it is now, or create a sandbox at that checkpoint");
}

// As with_resource(), for an operation that only reads, and so may be of the past.
template <class Operation>
auto reading(const workspace::Environment& environment, const ResourceHandle& handle,
             std::string_view verb, const Context& context, Operation operation) {
  using Outcome = std::invoke_result_t<Operation, const BoundResource&>;
  const std::optional<Moment>& moment = handle.moment();
  if (!moment) {
    return with_resource(environment, handle.name(), verb, context,
                         [&](UnitOfWork&, const BoundResource& bound) { return operation(bound); });
  }
  return with_unit_of_work(environment, [&](UnitOfWork& unit) -> Outcome {
    TRY(context.check());
    Outcome outcome;
    const Result<void> viewed =
        with_view(unit, handle.name(), *moment, context, [&](const BoundResource& view) {
          outcome = operation(view);
          return Result<void>();
        });
    if (!viewed) outcome = Failure(viewed.error());
    return retitled(std::move(outcome), cannot_at(verb, handle, *moment));
  });
}

// As with_resource(), for one that needs the present.
template <class Operation>
std::invoke_result_t<Operation, UnitOfWork&, const BoundResource&> in_present(
    const workspace::Environment& environment, const ResourceHandle& handle, std::string_view verb,
    const Context& context, Operation operation) {
  TRY(check_present(handle, verb));
  return with_resource(environment, handle.name(), verb, context, operation);
}

// `change` is a write or a delete, and gives that operation's result.
template <class Change>
auto undoably(UnitOfWork& unit, const BoundResource& resource,
              const workspace::ChangeRequest& request, const WriteOptions& options,
              const Context& context, Change change) -> std::invoke_result_t<Change, Writable&> {
  typename std::invoke_result_t<Change, Writable&>::value_type result;
  const auto keep_result = [&](Writable& writable) -> Result<void> {
    result = TRY(change(writable));
    return {};
  };
  workspace::ChangeRecord record =
      TRY(options.dry_run ? run_dry(unit, resource, request.path, options, keep_result, context)
                          : run_undoable(unit, resource, request, options, keep_result, context));
  result.changes = std::move(record.changes);
  result.checkpoint_id = std::move(record.checkpoint_id);
  result.step_id = std::move(record.step_id);
  result.verdict = std::move(record.verdict);
  std::ranges::move(record.warnings, std::back_inserter(result.warnings));
  return result;
}

Result<DiffResult> diff_against(UnitOfWork& unit, const BoundResource& resource,
                                std::string_view other, const DiffOptions& options,
                                const Context& context) {
  const workspace::ResourceRecord* record = workspace::resource_named(unit, other);
  if (record == nullptr) {
    TRY(unit.require_full_access());
    return resource.handler->diff(other, options, context);
  }
  const BoundResource counterpart = TRY(unit.bind(*record));
  if (counterpart.handler_type == resource.handler_type) {
    DiffResult result = TRY(resource.handler->diff_with(*counterpart.handler, options, context));
    if (unit.is_restricted()) conceal_as(unit, record->name, result.changes);
    return result;
  }
  return fail(ErrorCode::kInvalidArgument, quote(record->name) + " is a resource of another kind",
              {}, "compare it with a " + resource.handler_type);
}

}  // namespace

ResourceHandle::ResourceHandle(std::shared_ptr<const workspace::Environment> environment,
                               std::string name)
    : environment_(std::move(environment)), name_(std::move(name)) {}

Result<ResourceHandle> ResourceHandle::at(std::string_view when) const {
  return Workspace(environment_).resource_at(name_, when);
}

Result<ResourceHandle> Workspace::resource_at(std::string_view name, std::string_view when) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<ResourceHandle> {
    const Moment moment = TRY(find_moment(unit, name, when));
    const workspace::ResourceRecord* record = workspace::resource_named(unit, name);
    ResourceHandle past(environment_, record == nullptr ? moment.member : record->name);
    past.moment_ = moment;
    return past;
  });
}

Result<std::string> ResourceHandle::test(const Context& context) const {
  return reading(*environment_, *this, "reach", context,
                 [&](const BoundResource& bound) { return bound.handler->test(context); });
}

Result<Content> ResourceHandle::read(std::string_view path, const Context& context) const {
  return read_whole(*this, path, context);
}

Result<void> ResourceHandle::read_to(std::string_view path, const ByteSink& sink,
                                     const Context& context) const {
  return reading(*environment_, *this, "read", context, [&](const BoundResource& bound) {
    return bound.handler->read_to(path, sink, context);
  });
}

Result<std::vector<std::string>> ResourceHandle::list_children(std::string_view path,
                                                               const Context& context) const {
  return reading(*environment_, *this, "list", context, [&](const BoundResource& bound) {
    return bound.handler->list_children(path, context);
  });
}

Result<std::vector<Child>> ResourceHandle::list_details(std::string_view path,
                                                        const Context& context) const {
  return reading(*environment_, *this, "list", context, [&](const BoundResource& bound) {
    return bound.handler->list_details(path, context);
  });
}

Result<SearchResult> ResourceHandle::search(std::string_view pattern, const SearchOptions& options,
                                            const Context& context) const {
  return reading(*environment_, *this, "search", context, [&](const BoundResource& bound) {
    return workspace::search_files(bound, pattern, options, context);
  });
}

Result<DiffResult> ResourceHandle::diff(std::string_view other, const DiffOptions& options,
                                        const Context& context) const {
  return in_present(
      *environment_, *this, "compare", context,
      [&](UnitOfWork& unit, const BoundResource& bound) -> Result<DiffResult> {
        DiffResult result = TRY(diff_against(unit, bound, other, options, context));
        result.changes.resource = name_;
        if (const auto named = workspace::find_resource(unit, other);
            !named && result.other_hash == EMPTY_CONTENT_HASH &&
            advises(named.error(), Action::kRespell)) {
          result.changes.notes.push_back(named.error().message + "; " + named.error().hint);
        }
        return result;
      });
}

Result<WriteResult> ResourceHandle::write(std::string_view path, std::string_view data,
                                          const WriteOptions& options,
                                          const Context& context) const {
  return in_present(
      *environment_, *this, "write to", context, [&](UnitOfWork& unit, const BoundResource& bound) {
        return undoably(unit, bound, {"write", path, data.substr(0, workspace::kMaskedBytes)},
                        options, context,
                        [&](Writable& writable) { return writable.write(path, data, context); });
      });
}

Result<WriteResult> ResourceHandle::write_from(std::string_view path, const ByteSource& source,
                                               const WriteOptions& options,
                                               const Context& context) const {
  const auto write = [&](UnitOfWork& unit, const BoundResource& bound) -> Result<WriteResult> {
    // Input that takes its time is collected first: whatever another program does between the
    // checkpoint and the write would count as part of the write.
    const SeekableInput input = TRY(SeekableInput::of(source, unit.home().scratch(), context));
    std::string start(std::min<std::uint64_t>(input.size(), workspace::kMaskedBytes), '\0');
    TRY(input.read_at(0, start));
    // A dry run may need a second try, so each gets a stream of its own.
    return undoably(unit, bound, {"write", path, start}, options, context, [&](Writable& writable) {
      return writable.write_from(path, input.stream(), context);
    });
  };
  return in_present(*environment_, *this, "write to", context, write);
}

Result<WriteResult> ResourceHandle::edit(std::string_view path, std::string_view old_text,
                                         std::string_view new_text, const WriteOptions& options,
                                         const Context& context) const {
  const auto write = [&](UnitOfWork& unit, const BoundResource& bound) -> Result<WriteResult> {
    const workspace::FileEdit edit(bound, path, old_text, new_text);
    TRY(edit.check(context));
    return undoably(unit, bound, {"write", edit.path()}, options, context,
                    [&](Writable& writable) { return edit.apply(writable, context); });
  };
  return in_present(*environment_, *this, "edit", context, write);
}

Result<DeleteResult> ResourceHandle::remove(std::string_view path, const WriteOptions& options,
                                            const Context& context) const {
  return in_present(*environment_, *this, "delete from", context,
                    [&](UnitOfWork& unit, const BoundResource& bound) {
                      return undoably(
                          unit, bound, {"delete", path}, options, context,
                          [&](Writable& writable) { return writable.remove(path, context); });
                    });
}

Result<QueryResult> ResourceHandle::query(std::string_view sql, const QueryOptions& options,
                                          const Context& context) const {
  QueryResult result;
  TRY(query_to(sql, result, options, context));
  return result;
}

Result<void> ResourceHandle::query_to(std::string_view sql, RowSink& sink,
                                      const QueryOptions& options, const Context& context) const {
  return reading(
      *environment_, *this, "query", context, [&](const BoundResource& bound) -> Result<void> {
        return TRY(bound.require<Queryable>("queries"))->query(sql, options, sink, context);
      });
}

Result<std::vector<TableInfo>> ResourceHandle::describe(std::string_view table,
                                                        const Context& context) const {
  return reading(*environment_, *this, "describe", context,
                 [&](const BoundResource& bound) -> Result<std::vector<TableInfo>> {
                   return TRY(bound.require<Queryable>("tables"))->describe(table, context);
                 });
}

Result<CheckpointResult> ResourceHandle::create_checkpoint(const Context& context) const {
  TRY(check_present(*this, "checkpoint"));
  return Workspace(environment_).checkpoint({name_}, {}, context);
}

Result<RollbackResult> ResourceHandle::rollback_to(std::string_view checkpoint_id,
                                                   const Context& context) const {
  TRY(in_present(*environment_, *this, "roll back", context,
                 [](UnitOfWork&, const BoundResource& bound) {
                   return bound.require<Checkpointable>("rollbacks");
                 }));
  return Workspace(environment_).rollback(checkpoint_id, {.resources = {name_}}, context);
}

Result<std::unique_ptr<Sandbox>> ResourceHandle::create_sandbox(
    std::optional<SandboxStrategy> strategy, const Context& context) const {
  TRY(check_present(*this, "make a sandbox of"));
  const Workspace workspace(environment_);
  if (!strategy) {
    const std::string type = TRY(workspace.find_resource(name_)).type;
    strategy = TRY(find_type(type, TRY(workspace.types()))).sandbox_strategy;
  }
  if (strategy == SandboxStrategy::kClone) {
    const std::string clone = TRY(workspace.create_sandbox(name_, {}, context)).name;
    return workspace::as_sandbox(workspace, {environment_, clone});
  }
  const auto begin = [&](UnitOfWork&,
                         const BoundResource& bound) -> Result<std::unique_ptr<Sandbox>> {
    if (strategy == SandboxStrategy::kNone) return bound.unsupported("sandboxes");
    return TRY(bound.require<Transactional>("transaction sandboxes"))->begin_sandbox(context);
  };
  return with_resource(*environment_, name_, "make a sandbox of", context, begin);
}

}  // namespace agents
