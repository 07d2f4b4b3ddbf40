#include "base/errors.hpp"
#include "catalog/catalog.hpp"

namespace agents::catalog {

Result<std::vector<CallStep>> Catalog::call_steps() const {
  std::vector<CallStep> steps;
  if (unsealed_) return steps;
  TRY(database_.for_each("SELECT * FROM calls ORDER BY operation DESC", {}, [&](const auto& row) {
    steps.push_back({row.integer(0), row.integer(1), row.text(2), row.integer(3) != 0});
  }));
  return steps;
}

Result<void> Catalog::save_call_step(const CallStep& step) const {
  return database_.run("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?)",
                       {step.operation, step.first, step.id, std::int64_t{step.running ? 1 : 0}});
}

Result<void> Catalog::remove_call_step(std::int64_t operation) const {
  return database_.run("DELETE FROM calls WHERE operation = ?", {operation});
}

Result<std::string> Catalog::prompt(std::string_view session) const {
  return database_.text("SELECT prompt FROM prompts WHERE session = ?", {session});
}

Result<void> Catalog::set_prompt(std::string_view session, std::string_view prompt) const {
  constexpr std::chrono::milliseconds kLongestTurn = std::chrono::days(7);
  return transaction([&]() -> Result<void> {
    TRY(database_.run("DELETE FROM prompts WHERE created_ms < ?",
                      {now_ms() - kLongestTurn.count()}));
    return database_.run("INSERT OR REPLACE INTO prompts VALUES (?, ?, ?)",
                         {session, prompt, now_ms()});
  });
}

}  // namespace agents::catalog
