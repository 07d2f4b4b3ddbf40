#include "handlers/lsp/server.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::lsp {
namespace {

// clangd keeps a thread and a compiled header for each.
constexpr std::size_t kMaxOpenFiles = 12;
constexpr std::chrono::seconds kPatienceForDiagnostics{3};

constexpr std::string_view kCapabilities = R"({
  "general": {"positionEncodings": ["utf-16"]},
  "workspace": {"workspaceEdit": {"documentChanges": true}, "didChangeWatchedFiles": {}},
  "textDocument": {
    "definition": {}, "references": {}, "rename": {}, "diagnostic": {},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
    "hover": {"contentFormat": ["plaintext"]},
    "publishDiagnostics": {"versionSupport": true, "relatedInformation": true}}})";

// The protocol's numbers.
enum class FileChange { kCreated = 1, kChanged = 2, kDeleted = 3 };

constexpr std::string_view kTypeScript = "typescript-language-server";

Habits habits_of(std::string_view server) {
  if (server == "clangd") {
    return {.family = kCFamily,
            .always_diagnoses = true,
            .finds_every_use = true,
            .toggles = true,
            .sees_closed_files = true};
  }
  // It passes on Jedi's columns as they are.
  if (server == "pylsp") {
    return {.family = kPythonFamily,
            .unit = Unit::kCodePoint,
            .always_diagnoses = true,
            .sees_closed_files = true};
  }
  // Left alone, it answers from one file's syntax until the project is loaded, and downloads types.
  if (server == kTypeScript) {
    return {.finds_every_use = true, .options = R"({"tsserver": {"useSyntaxServer": "never"},
                           "disableAutomaticTypingAcquisition": true})"};
  }
  return {};
}

// typescript-language-server gives no name, but its commands tell.
std::string_view name_in(const Json& answer, std::string_view program) {
  const auto commands = answer["capabilities"]["executeCommandProvider"]["commands"].items();
  const bool is_typescript = std::ranges::any_of(commands, [](const Json& command) {
    return command.text() == "_typescript.applyRenameFile";
  });
  return answer["serverInfo"]["name"].text().value_or(is_typescript ? kTypeScript : program);
}

std::map<std::string, FileChange> changes_between(const ProjectFiles::Entries& before,
                                                  const ProjectFiles::Entries& after) {
  std::map<std::string, FileChange> changes;
  for (const auto& [file, entry] : before) {
    const auto now = after.find(file);
    if (now == after.end()) {
      changes[file] = FileChange::kDeleted;
    } else if (entry.recent || entry.stamp != now->second.stamp) {
      changes[file] = FileChange::kChanged;
    }
  }
  for (const auto& [file, entry] : after) {
    if (!before.contains(file)) changes[file] = FileChange::kCreated;
  }
  return changes;
}

}  // namespace

Result<std::unique_ptr<Server>> Server::start(Launch launch, const ProjectFiles& files,
                                              const Context& context) {
  std::unique_ptr<Server> server(new Server(std::move(launch)));
  server->known_ = files.entries();
  if (contains(join(server->launch_.settings.command, " "), kTypeScript)) {
    server->habits_ = habits_of(kTypeScript);
  }
  const std::string_view given = server->habits_.options;
  TRY(server->connect(context));
  // A script that starts it hides who it is until it has answered.
  if (server->habits_.options != given) TRY(server->connect(context));
  return server;
}

Result<void> Server::connect(const Context& context) {
  connection_ = TRY(Connection::open(launch_, std::bind_front(&Server::hear, this)));
  const std::string params = fmt::format(
      R"({{"processId":{0},"clientInfo":{{"name":"agents"}},"rootUri":"{1}","capabilities":{2},)"
      R"("workspaceFolders":[{{"uri":"{1}","name":"root"}}],"initializationOptions":{3}}})",
      ::getpid(), uri_of(launch_.root), kCapabilities,
      habits_.options.empty() ? std::string_view(launch_.options) : habits_.options);
  const Json answer = TRY(connection_->request("initialize", params, context));
  const Json info = answer["serverInfo"];
  const std::string_view name = name_in(answer, launch_.settings.command.front());
  habits_ = habits_of(name);
  const std::string_view version = info["version"].text().value_or("");
  const bool has_name = contains(version, name);
  title_ = printable(trim(fmt::format("{} {}", has_name ? "" : name, version)));
  pulls_diagnostics_ = answer["capabilities"]["diagnosticProvider"].is_object();
  return connection_->notify("initialized", "{}", context);
}

void Server::hear(const rpc::Message& notification) {
  if (notification.method != "textDocument/publishDiagnostics") return;
  const std::optional<fs::path> path = path_of(notification.params["uri"].text().value_or(""));
  if (!path) return;
  const auto found = documents_.find(path->lexically_relative(launch_.root));
  if (found == documents_.end()) return;
  Document& document = found->second;
  if (notification.params["version"].integer().value_or(document.version) != document.version) {
    return;
  }
  document.diagnostics = notification.params["diagnostics"];
}

// Any file may include one that has changed, so all are closed and later read anew.
Result<void> Server::catch_up(const ProjectFiles& files, const Context& context) {
  const auto changes = changes_between(known_, files.entries());
  if (changes.empty()) return {};
  while (!documents_.empty()) TRY(close(std::string(documents_.begin()->first), context));
  current_.clear();

  JsonWriter params;
  params.begin_object().key("changes").array(changes, [&](JsonWriter& json, const auto& change) {
    json.begin_object().key("uri").text(uri_of(launch_.root / change.first));
    json.key("type").number(static_cast<std::uint64_t>(change.second)).end_object();
  });
  TRY(connection_->notify("workspace/didChangeWatchedFiles", params.end_object().take(), context));

  // Opening it again is the only way to replace what an index holds of a file.
  for (const auto& [file, change] : changes) {
    if (!indexed_.contains(file)) continue;
    const auto source = files.read(file);
    TRY(open(file, source ? source->text() : "", context));
    if (source) continue;
    TRY(close(file, context));
    current_.erase(file);
    indexed_.erase(file);
  }
  known_ = files.entries();
  return {};
}

Result<void> Server::open(const std::string& file, std::string_view text, const Context& context) {
  if (const auto found = documents_.find(file); found != documents_.end()) {
    found->second.last_use = ++clock_;
    if (found->second.text == text) return {};
    TRY(close(file, context));
  }
  if (habits_.sees_closed_files && documents_.size() >= kMaxOpenFiles) {
    const auto oldest =
        std::ranges::min_element(documents_, {}, [](auto& each) { return each.second.last_use; });
    TRY(close(std::string(oldest->first), context));
  }
  ++clock_;
  documents_[file] = {.text = std::string(text), .version = clock_, .last_use = clock_};
  indexed_.insert(file);
  current_.insert(file);
  JsonWriter params;
  params.begin_object().key("textDocument").begin_object();
  params.key("uri").text(uri_of(launch_.root / file)).key("languageId").text(language_of(file).id);
  params.key("version").number(static_cast<std::uint64_t>(clock_)).key("text").text(text);
  params.end_object().end_object();
  return connection_->notify("textDocument/didOpen", params.take(), context);
}

// Diagnostics need not carry a version. So those of this opening must all have arrived before the
// next: the real ones, and the empty list that a server publishes for a closed file.
Result<void> Server::close(const std::string& file, const Context& context) {
  TRY(await_reading(file, context));
  documents_.erase(file);
  TRY(connection_->notify(
      "textDocument/didClose",
      fmt::format(R"({{"textDocument":{{"uri":"{}"}}}})", uri_of(launch_.root / file)), context));
  const Result<Json> any_answer = request("textDocument/documentSymbol", file, {}, context);
  if (any_answer || is_running()) return {};
  return Failure(any_answer.error());
}

Result<void> Server::await_reading(const std::string& file, const Context& context) {
  if (!habits_.always_diagnoses) return {};
  const Document& document = documents_.at(file);
  const auto has_come = [&] { return !document.diagnostics.is_absent(); };
  return connection_->await("the opening of " + quote(file), has_come, context);
}

Result<void> Server::settle(const Context& context) {
  for (const auto& [file, document] : documents_) TRY(await_reading(file, context));
  return {};
}

std::optional<std::int64_t> Server::version_of(const std::string& file) const {
  const auto found = documents_.find(file);
  return found == documents_.end() ? std::nullopt : std::optional(found->second.version);
}

Result<Json> Server::request(std::string_view method, const std::string& file,
                             std::string_view more, const Context& context) {
  return connection_->request(
      method,
      fmt::format(R"({{"textDocument":{{"uri":"{}"}}{}}})", uri_of(launch_.root / file), more),
      context);
}

Result<Json> Server::diagnostics(const std::string& file, const Context& context) {
  if (pulls_diagnostics_) {
    return TRY(request("textDocument/diagnostic", file, {}, context))["items"];
  }
  TRY(await_reading(file, context));
  const Document& document = documents_.at(file);
  TRY(connection_->linger(
      std::min(kPatienceForDiagnostics, launch_.settings.timeout),
      [&] { return !document.diagnostics.is_absent(); }, context));
  return document.diagnostics;
}

}  // namespace agents::lsp
