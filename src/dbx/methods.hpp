#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "dbx/agent.hpp"
#include "dbx/params.hpp"
#include "dbx/sessions.hpp"
#include "rpc/server.hpp"

namespace agents::dbx {

// The part of a session's life to which a method belongs. The error contract depends on it.
enum class Stage { kRequest, kConnect, kValidate, kExecute, kFetch, kCancel, kClose };

// A request that is being answered.
struct Call {
  const Agent& agent;
  Sessions& sessions;
  const rpc::Call& transport;
  std::string session_id;
  Params params;
  Context context;

  Result<std::string> with_session(
      const std::function<Result<std::string>(sql::ClientSession&)>& work) const {
    return sessions.with(session_id, [&](auto& session, const auto&) { return work(session); });
  }
};

struct Method {
  std::string_view name;
  Result<std::string> (*answer)(const Call&);  // Gives the result as JSON.
  Stage stage = Stage::kExecute;
};

inline constexpr const char* kOk = R"({"ok":true})";

[[nodiscard]] std::span<const Method> lifecycle_methods();
[[nodiscard]] std::span<const Method> metadata_methods();
[[nodiscard]] std::span<const Method> sql_methods();
// The protocol of the `duckdb` slot, which has no other methods than these.
[[nodiscard]] std::span<const Method> duckdb_slot_methods();

// Of the first three lists; null if there is none.
[[nodiscard]] const Method* find_method(std::string_view name);

// `get_object_source` as the `duckdb` slot has it.
Result<std::string> get_bare_source(const Call& call);

// Whether the host that sent these parameters of `handshake` speaks version 2.
[[nodiscard]] bool offers_version_2(const rpc::Json& params);

}  // namespace agents::dbx
