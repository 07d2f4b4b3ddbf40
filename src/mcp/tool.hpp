#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.hpp"
#include "mcp/access.hpp"
#include "mcp/elicitation.hpp"
#include "mcp/pages.hpp"
#include "mcp/time_limit.hpp"
#include "rpc/json.hpp"

// Tools are data: one description gives the schema, the annotations and the check of arguments.
namespace agents::mcp {

struct Parameter {
  enum class Type { kText, kCount, kFlag };

  std::string_view name;
  Type type = Type::kText;
  std::string_view description;  // May be empty: every byte of it is in the model's context.
  bool required = false;
};

// Arguments that fit their tool. One that was left out is empty, zero or false.
class Arguments {
 public:
  explicit Arguments(rpc::Json values) : values_(std::move(values)) {}

  [[nodiscard]] std::string_view text(std::string_view name) const;
  [[nodiscard]] std::uint64_t count(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;

 private:
  rpc::Json values_;
};

struct Tool;

// What a running tool works with.
struct ToolCall {
  const Tool& tool;
  Arguments arguments;
  const ServerOptions& options;
  Access& access;
  Notes& notes;
  Confirmation& confirmation;
  Context context;

  // The one that the argument `resource` names, to read it. With `at`, a note names the checkpoint.
  Result<ResourceHandle> resource() const;
  // The arguments `offset` and `max_rows`.
  [[nodiscard]] Window window(std::uint64_t default_rows) const;

  // Runs `work`, which takes a context and gives a Result, under the server's time limit.
  template <class Work>
  [[nodiscard]] auto timed(Work work) const {
    TimeLimit limit(options.timeout, context);
    return work(limit.context()).map_error(std::bind_front(&TimeLimit::explain, &limit));
  }

  // The page of `text` that the argument `offset` asks for. If it was cut, a note says so.
  [[nodiscard]] std::string show(std::string_view text, std::size_t max_bytes = kPageBytes) const;
};

struct Tool {
  enum class Effect { kNone, kAdds, kDestroys };

  std::string_view name;
  std::string_view description;
  Effect effect = Effect::kNone;
  std::vector<Parameter> parameters;
  Result<std::string> (*run)(ToolCall&) = nullptr;
  bool gives_text = false;  // Otherwise a JSON object.
};

void write_tool(JsonWriter& json, const Tool& tool);

// Refuses an unknown argument too: a misspelt `dry_run` must not make a real change.
Result<Arguments> check_arguments(const Tool& tool, const rpc::Json& values);

}  // namespace agents::mcp
