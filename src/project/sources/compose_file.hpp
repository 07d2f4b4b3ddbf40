#pragma once

#include <map>

#include "project/file/yaml_tree.hpp"
#include "project/sources/source.hpp"

namespace agents::project {

// What Compose would make of a file, as far as databases need it.
class ComposeFile {
 public:
  using Environment = std::map<std::string, Setting, std::less<>>;

  struct Port {
    std::string address;  // Empty for all of this machine's.
    Setting published;    // Empty if the engine chooses one at each start.
    std::string target;
  };

  // With its override file. `dotenv` must outlive it.
  static Result<ComposeFile> read(const fs::path& root, const fs::path& file,
                                  const types::Dotenv& dotenv);

  [[nodiscard]] const std::vector<Yaml>& services() const { return document_["services"].items; }

  // A scalar with its variables replaced.
  [[nodiscard]] Setting setting(std::string_view text) const;
  [[nodiscard]] std::vector<Port> ports(const Yaml& service) const;
  Result<Environment> environment(const Yaml& service) const;
  // The files and folders of this machine that it mounts, by where it sees them. Secrets too.
  [[nodiscard]] std::map<std::string, fs::path> mounts(const Yaml& service) const;

 private:
  ComposeFile(fs::path root, fs::path folder, Yaml document, const types::Dotenv& dotenv)
      : root_(std::move(root)),
        folder_(std::move(folder)),
        document_(std::move(document)),
        dotenv_(&dotenv) {}

  Result<void> add_env_file(const Yaml& item, Environment& environment) const;

  fs::path root_;
  fs::path folder_;  // From the root.
  Yaml document_;
  const types::Dotenv* dotenv_;
};

}  // namespace agents::project
