#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"
#include "base/os/attributes.hpp"
#include "store/blob.hpp"

// A state from another machine or another resource is *adopted* before anything else reads it: it
// is checked and stored anew. Its digests are then true, and it holds no mark by which a capture
// could skip data. Where it goes into a resource, it is also fitted to that.
namespace agents::engines {

struct Adoption {
  enum class Purpose { kDefinitions, kReading, kWriting };
  struct Owner {
    std::uint32_t user = 0;
    std::uint32_t group = 0;
  };

  Purpose purpose = Purpose::kReading;
  bool is_pulled = false;
  bool fits = false;     // It is to be as a restore into the destination would leave it.
  std::string location;  // Where it was captured.
  // Set where pulled files come onto this machine, on which their owners mean nothing.
  std::optional<Owner> owner;
  std::optional<HandlerConfig> destination;  // Of a server's database.
  std::vector<std::string> warnings;
  std::vector<std::string> left_alone;  // The paths of a tree that are not taken over.

  // Gives a file to `owner`, if there is one, without set-id bits, ACLs and capabilities.
  void take_over(Permissions& permissions, std::optional<Attributes>& attributes,
                 bool is_folder = false) const;
  // Before a write: fails unless the blob's size and fingerprints are those of its chunks.
  Result<void> check(const store::Blob& blob, const Job& job) const;
};

// For a state that no capture would have made.
[[nodiscard]] Failure not_genuine(std::string what);
// For a script that holds more than SQL.
[[nodiscard]] Failure client_would_run(std::string_view text);

Result<Manifest> adopt_database(const Manifest& state, Adoption& adoption, const Job& job);

// Passes on what `write` gives, as a script in which the client of that format's engine obeys no
// command that came from a checkpoint.
using ScriptSource = std::function<Result<void>(const ByteSink&)>;
Result<void> write_guarded_script(std::string_view format, const ScriptSource& write,
                                  const ByteSink& sink);

}  // namespace agents::engines
