#include "base/errors.hpp"
#include "catalog/catalog.hpp"

namespace agents::catalog {

using std::chrono::milliseconds;

Result<std::vector<ProjectRecord>> Catalog::projects() const {
  std::vector<ProjectRecord> projects;
  if (unsealed_) return projects;
  auto row = TRY(
      database_.prepare("SELECT root, projects.name, applied, max_size, clients.name, fired_ms"
                        " FROM projects LEFT JOIN clients USING (root) ORDER BY projects.name"));
  while (TRY(row.step())) {
    if (projects.empty() || projects.back().name != row.view(1)) {
      projects.push_back({row.text(0), row.text(1), row.text(2), row.size(3)});
    }
    if (row.is_null(4)) continue;
    auto& fired = projects.back().clients[row.text(4)];
    if (!row.is_null(5)) fired.emplace(milliseconds(row.integer(5)));
  }
  return projects;
}

Result<void> Catalog::save_project(const ProjectRecord& project) const {
  const std::string& root = project.root.native();
  return transaction([&]() -> Result<void> {
    TRY(remove_project(root));
    TRY(database_.run(
        "INSERT INTO projects VALUES (?, ?, ?, ?)",
        {root, project.name, project.applied, sqlite_api::integer(project.max_size)}));
    for (const auto& [client, fired] : project.clients) {
      sqlite_api::Parameter time = nullptr;
      if (fired) time = std::chrono::floor<milliseconds>(fired->time_since_epoch()).count();
      TRY(database_.run("INSERT INTO clients VALUES (?, ?, ?)", {root, client, time}));
    }
    return {};
  });
}

Result<void> Catalog::remove_project(const fs::path& root) const {
  return change("DELETE FROM projects WHERE root = ?", {root.native()});
}

Result<void> Catalog::note_hook(const fs::path& root, std::string_view client) const {
  return change(
      "INSERT INTO clients SELECT root, ?1, ?2 FROM projects WHERE root = ?3"
      " ON CONFLICT DO UPDATE SET fired_ms = ?2",
      {client, now_ms(), root.native()});
}

}  // namespace agents::catalog
