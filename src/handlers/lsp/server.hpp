#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "handlers/lsp/connection.hpp"
#include "handlers/lsp/protocol.hpp"

namespace agents::lsp {

// Where a server that we know says more, or other, than the protocol promises.
struct Habits {
  std::string_view family;  // The only language that it serves; empty for any.
  Unit unit = Unit::kUtf16;
  bool always_diagnoses = false;   // It publishes diagnostics once it has read a file, even none.
  bool finds_every_use = false;    // In the files that it has been shown.
  bool toggles = false;            // At a definition, it gives the declaration as the definition.
  bool sees_closed_files = false;  // Any other may forget a file as soon as it is closed.
  std::string_view options;        // The initialization options that it needs, if any.
};

// An initialized server, and what it has been told about the project. Files are named by their
// paths from the root.
class Server {
 public:
  static Result<std::unique_ptr<Server>> start(Launch launch, const ProjectFiles& files,
                                               const Context& context);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] const Habits& habits() const { return habits_; }
  // Its name and version.
  [[nodiscard]] const std::string& title() const { return title_; }
  [[nodiscard]] bool is_running() const { return connection_->is_open(); }

  // Tells it what has changed since the last call, or the start.
  Result<void> catch_up(const ProjectFiles& files, const Context& context);

  // Opens the file, which a request about it needs. It stays open until the project changes, or,
  // if the server sees closed files too, until a few others have been opened.
  Result<void> open(const std::string& file, std::string_view text, const Context& context);
  [[nodiscard]] bool has_seen(const std::string& file) const { return current_.contains(file); }
  // Waits until it has read the open files.
  Result<void> settle(const Context& context);
  // Of an open file; nothing for another.
  [[nodiscard]] std::optional<std::int64_t> version_of(const std::string& file) const;

  // `more` is further members of the parameters, each after a comma.
  Result<Json> request(std::string_view method, const std::string& file, std::string_view more,
                       const Context& context);
  // Of an open file. Absent if the server keeps quiet about it.
  Result<Json> diagnostics(const std::string& file, const Context& context);

 private:
  struct Document {
    std::string text;
    std::int64_t version = 0;
    std::int64_t last_use = 0;
    Json diagnostics;
  };

  explicit Server(Launch launch) : launch_(std::move(launch)) {}
  Result<void> connect(const Context& context);
  void hear(const rpc::Message& notification);
  Result<void> await_reading(const std::string& file, const Context& context);
  Result<void> close(const std::string& file, const Context& context);

  Launch launch_;
  Habits habits_;
  std::string title_;
  bool pulls_diagnostics_ = false;
  ProjectFiles::Entries known_;
  std::map<std::string, Document> documents_;
  std::set<std::string> indexed_;  // Ever opened. Closing does not make a server forget a file.
  std::set<std::string> current_;  // Opened since the project last changed.
  std::int64_t clock_ = 0;
  std::unique_ptr<Connection> connection_;  // Last, as it calls hear() until it is gone.
};

}  // namespace agents::lsp
