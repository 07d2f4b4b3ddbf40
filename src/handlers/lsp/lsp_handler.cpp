#include "handlers/lsp/lsp_handler.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/directory/directory_handler.hpp"
#include "handlers/lsp/rename.hpp"
#include "handlers/lsp/report.hpp"
#include "handlers/lsp/server_pool.hpp"
#include "handlers/lsp/view.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::lsp {
namespace {

using handlers::ConfinedPath;
using handlers::DirectoryHandler;

constexpr const char* kRootHint = "give the project's folder as --root";

// What a path means.
struct Target {
  std::string path;                     // Without the selector.
  std::optional<std::string> file;      // From the root, if `path` is an existing regular file.
  std::optional<std::string> selector;  // What follows the `#`.

  bool is_symbol() const { return selector && !selector->empty(); }
};

HandlerConfig as_directory(HandlerConfig config) {
  config.settings["path"] = config.settings["root"];
  return config;
}

// The root folder, as the directory handler has it, with a language server for what is in files.
class LanguageServerHandler final : public ResourceHandler,
                                    public Writable,
                                    public Cloneable,
                                    public Rehearsable,
                                    public Isolating,
                                    public Checkpointable,
                                    public Viewable,
                                    public Repairable,
                                    public Diagnosable {
 public:
  LanguageServerHandler(HandlerConfig config, std::shared_ptr<ServerPool> servers)
      : config_(as_directory(std::move(config))),
        folder_(DirectoryHandler::Shape::kFolder, config_),
        servers_(std::move(servers)) {}

  Result<Location> location() const override {
    auto found = folder_.location();
    if (!found) advise(found.error(), on_command_line(kRootHint));
    return found;
  }

  Result<void> validate() override {
    TRY(ServerSettings::of(config_.settings));
    auto valid = folder_.validate();
    if (!valid) advise(valid.error(), on_command_line(kRootHint));
    return valid;
  }

  Result<std::string> test(const Context& context) override {
    const std::string folder = TRY(folder_.test(context));
    return with_project(context, [&](Project& project) -> Result<std::string> {
      return fmt::format("{}, served by {}", folder, project.server().title());
    });
  }

  Result<Content> read(std::string_view path, const Context& context) override {
    return read_whole(*this, path, context);
  }

  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override {
    const Target target = TRY(parse(path));
    if (!target.file || target.selector == "") return folder_.read_to(target.path, sink, context);
    const auto report = [&](Project& project) -> Result<std::optional<std::string>> {
      if (target.is_symbol()) {
        const Symbol symbol = TRY(find_symbol(project, *target.file, *target.selector));
        return TRY(report_on_symbol(project, symbol));
      }
      if (!TRY(project.serves(*target.file))) return std::nullopt;
      return TRY(report_on_file(project, *target.file));
    };
    const std::optional<std::string> text = TRY(with_project(context, report));
    return text ? sink(*text) : folder_.read_to(target.path, sink, context);
  }

  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override {
    const Target target = TRY(parse(path));
    if (!target.file) return folder_.list_children(target.path, context);
    return with_project(context, [&](Project& project) { return names_in(project, target); });
  }

  Result<std::vector<Child>> list_details(std::string_view path, const Context& context) override {
    const Target target = TRY(parse(path));
    return target.file ? ResourceHandler::list_details(path, context)
                       : folder_.list_details(target.path, context);
  }

  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override {
    return folder_.diff(other_location, options, context);
  }

  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) override {
    return Editor(*this, folder_).write(path, data, context);
  }
  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    return Editor(*this, folder_).write_from(path, source, context);
  }
  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    return Editor(*this, folder_).remove(path, context);
  }

  Result<Settings> place_clone(std::string_view id, const fs::path& folder) override {
    const Settings placed = TRY(folder_.place_clone(id, folder));
    return Settings{{"root", placed.at("path")}};
  }
  Result<void> seed_clone(ResourceHandler& clone, const Manifest& state, const Job& job) override {
    return folder_.seed_clone(clone, state, job);
  }
  Result<void> remove_clone(const Context& /*context*/) override {
    servers_->shut_down(TRY(location()).path);
    return {};
  }
  Result<std::optional<ResourceChanges>> rehearse(const Change& change, const Manifest* previous,
                                                  const DiffLimits& limits,
                                                  const Job& job) override {
    return folder_.rehearse(through_editor(change), previous, limits, job);
  }

  Result<std::vector<Finding>> diagnose(const Scope& scope, const Context& context) override {
    return folder_.diagnose(scope, context);
  }
  Result<Manifest> capture(const Manifest* previous, const Job& job) override {
    return folder_.capture(previous, job);
  }
  std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) override {
    return folder_.begin_repair(std::move(is_damaged), job);
  }
  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override {
    return folder_.compare(before, after, limits, job);
  }
  Result<std::unique_ptr<ResourceHandler>> view(const Manifest& state,
                                                const SpareCloneSource& spare,
                                                const Job& job) override {
    return view_project(TRY(folder_.view(state, spare, job)));
  }
  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override {
    return folder_.equivalent(one, other, job);
  }
  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override {
    return folder_.begin_restore(target, job);
  }
  Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job) override {
    return folder_.merge(ours, merge, job);
  }
  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override {
    return folder_.begin_merge(merge, job);
  }
  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override {
    return folder_.write_sql(merge, sink, job);
  }
  Result<std::optional<Transition>> isolate(const Change& change, std::string_view path,
                                            const Manifest& latest, const Job& job) override {
    return folder_.isolate(through_editor(change), path, latest, job);
  }
  Result<Node> part_at(const Manifest& manifest, std::string_view path,
                       ChunkStore& store) override {
    const Target target = TRY(split_path(path));
    if (target.is_symbol()) return Checkpointable::part_at(manifest, path, store);
    return folder_.part_at(manifest, target.path, store);
  }
  // Which files a rename replaces is known only once the server has answered.
  Result<void> check_covered(std::string_view path, const Scope& scope) override {
    const Target target = TRY(split_path(path));
    scope_ = scope;
    return folder_.check_covered(target.path, scope);
  }

 private:
  // Makes changes through `files`: the real folder, or a dry run's stand-in for it.
  class Editor final : public Writable {
   public:
    Editor(LanguageServerHandler& handler, Writable& files) : handler_(handler), files_(files) {}

    Result<WriteResult> write(std::string_view path, std::string_view data,
                              const Context& context) override {
      const Target target = TRY(handler_.parse(path));
      if (!target.selector) return files_.write(path, data, context);
      if (!target.is_symbol()) {
        return fail(ErrorCode::kInvalidArgument, "no symbol follows the '#'", {},
                    "name one to rename it, or leave the '#' out to replace the file");
      }
      return carry_out(TRY(handler_.checked_rename(target, data, context)), files_);
    }

    Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                   const Context& context) override {
      if (!TRY(handler_.parse(path)).selector) return files_.write_from(path, source, context);
      return Writable::write_from(path, source, context);
    }

    Result<DeleteResult> remove(std::string_view path, const Context& context) override {
      if (!TRY(handler_.split_path(path)).selector) return files_.remove(path, context);
      return fail(ErrorCode::kUnsupported, "a symbol cannot be deleted", {},
                  "write the file without it, or delete the whole file");
    }

   private:
    LanguageServerHandler& handler_;
    Writable& files_;
  };

  // The change as writes and removals of files. It must outlive the result.
  Change through_editor(const Change& change) {
    return [this, &change](Writable& files) {
      Editor editor(*this, files);
      return change(editor);
    };
  }

  // A `#` is part of a name wherever something of that name exists.
  Result<Target> split_path(std::string_view path) const {
    const fs::path root = TRY(location()).path;
    const auto file_at = [&](std::string_view typed) -> std::optional<std::string> {
      const auto found = ConfinedPath::resolve(root, typed, handlers::Use::kRead, config_.guarded);
      std::error_code ignored;
      if (!found || !fs::is_regular_file(found->absolute(), ignored)) return std::nullopt;
      return found->relative();
    };
    if (!examine(root / path).value_or(std::nullopt)) {
      for (auto at = path.find('#'); at != std::string_view::npos; at = path.find('#', at + 1)) {
        if (auto file = file_at(path.substr(0, at))) {
          return Target{std::string(path.substr(0, at)), file, std::string(path.substr(at + 1))};
        }
      }
    }
    return Target{std::string(path), file_at(path), std::nullopt};
  }

  // The same, but a slip in the name of a symbol's file must not create the file `FILE#symbol`.
  Result<Target> parse(std::string_view path) {
    Target target = TRY(split_path(path));
    if (target.file && hidden_.hides_file(TRY(location()).path, *target.file)) {
      if (target.selector) return tree::refuse_hidden(target.path);
      return Target{.path = target.path};  // To the folder it is a file like any other.
    }
    const std::size_t mark = path.find('#', path.rfind('/') + 1);
    if (target.file || mark == std::string_view::npos ||
        examine(TRY(location()).path / path).value_or(std::nullopt)) {
      return target;
    }
    // Reading it tells best what is wrong with that name.
    TRY(folder_.read_to(path.substr(0, mark), [](auto) { return Result<void>(); }, {}));
    return fail(ErrorCode::kNotFound, quote(path) + " does not exist");
  }

  template <class Operation>
  std::invoke_result_t<Operation, Project&> with_project(const Context& context,
                                                         Operation operation) {
    const fs::path root = TRY(location()).path;
    HandlerConfig config = config_;
    // What the server has read can come back in a hover or a diagnostic.
    for (fs::path& path : hidden_.find_all(root)) {
      if (is_within(path, root)) config.guarded.push_back({std::move(path), "a hidden path"});
    }
    const ProjectFiles files = TRY(ProjectFiles::scan(root, config, context));
    std::unique_ptr<Server> server =
        TRY(servers_->take(TRY(Launch::of(config, files)), files, context));
    Project project(files, *server, context);
    auto result = operation(project);
    servers_->give_back(std::move(server));
    return result;
  }

  // The symbols of a file, or those inside a symbol.
  static Result<std::vector<std::string>> names_in(Project& project, const Target& target) {
    std::optional<Symbol> outer;
    if (target.is_symbol()) outer = TRY(find_symbol(project, *target.file, *target.selector));
    if (!TRY(project.serves(*target.file))) return std::vector<std::string>();
    std::set<std::string> names;
    for (const Symbol& symbol : TRY(outline_of(project, *target.file))) {
      if (!outer || symbol.full_name.starts_with(outer->full_name + ".") ||
          symbol.full_name.starts_with(outer->full_name + "::")) {
        names.insert(symbol.full_name);
      }
    }
    return std::vector(names.begin(), names.end());
  }

  // A rename of which every file may be written, and is still as the server saw it.
  Result<RenamePlan> checked_rename(const Target& target, std::string_view data,
                                    const Context& context) {
    const std::string name = TRY(new_name_in(data, *target.file));
    return with_project(context, [&](Project& project) -> Result<RenamePlan> {
      const Symbol symbol = TRY(find_symbol(project, *target.file, *target.selector));
      RenamePlan plan = TRY(plan_rename(project, symbol, name));
      for (const auto& [file, edited] : plan.files) {
        TRY(retitled(check_writable(file), "the rename was not begun"));
        if (TRY(project.files().read(file)).bytes() == edited.before) continue;
        return fail(ErrorCode::kConflict, quote(file) + " changed during the rename",
                    "nothing was renamed", "try again");
      }
      TRY(context.check());
      return plan;
    });
  }

  Result<void> check_writable(const std::string& file) {
    const std::string parent = TRY(folder_.to_write(file)).absolute().parent_path();
    if (::access(parent.c_str(), W_OK | X_OK) != 0) return cannot("write in", parent);
    return scope_ ? folder_.check_covered(file, *scope_) : Result<void>();
  }

  HandlerConfig config_;
  tree::HiddenPaths hidden_{config_.hidden};
  DirectoryHandler folder_;
  std::shared_ptr<ServerPool> servers_;
  std::optional<Scope> scope_;  // Of the checkpoint that is to undo the change, if there is one.
};

}  // namespace

HandlerFactory handler_factory() {
  return [servers = std::make_shared<ServerPool>()](HandlerConfig config) {
    return std::make_unique<LanguageServerHandler>(std::move(config), servers);
  };
}

}  // namespace agents::lsp
