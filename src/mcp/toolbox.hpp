#pragma once

#include <vector>

#include "mcp/revision.hpp"
#include "mcp/tool.hpp"
#include "rpc/server.hpp"

namespace agents::mcp {

// The methods `tools/list` and `tools/call`.
class Toolbox {
 public:
  // The arguments must outlive it.
  Toolbox(const ServerOptions& options, Access& access, Notes& notes, Elicitation& elicitation);

  // May be called while a tool runs.
  void list(JsonWriter& result) const;
  // Whatever goes wrong in a known tool is a result, which the model sees, and not a fault.
  [[nodiscard]] Handled call(const rpc::Call& call, Era era, JsonWriter& result);

 private:
  bool offers(const Tool& tool) const;
  Result<std::string> run(const Tool& tool, const rpc::Call& call, Confirmation& confirmation);

  const ServerOptions& options_;
  Access& access_;
  Notes& notes_;
  Elicitation& elicitation_;
  std::vector<Tool> tools_;
};

}  // namespace agents::mcp
