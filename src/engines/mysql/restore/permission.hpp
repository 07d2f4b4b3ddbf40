#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/restore/plan.hpp"
#include "engines/mysql/schema/privileges.hpp"

namespace agents::engines::mysql {

// Why the login may not do something.
struct Lack {
  std::string reason;
  std::string fix;  // Statements for an administrator.

  auto operator<=>(const Lack&) const = default;
};

// Which steps of a rollback the server lets the login take.
class Rights {
 public:
  static Result<Rights> load(Link& link);

  // Nothing if it may. Then it may also drop the object.
  [[nodiscard]] std::optional<Lack> lack_to_create(const Definition& object) const;

  // The GRANT of those of the privileges on the database that it lacks; empty if it has all.
  [[nodiscard]] std::string grant_of(const std::set<std::string>& privileges) const;
  [[nodiscard]] std::string global_grant_of(std::string_view privileges) const;
  [[nodiscard]] const std::string& account() const { return account_; }

  // Fails with kPermissionDenied, saying what to grant, unless it may take the plan's steps on the
  // tables. Gives the other objects that it may not drop or create.
  Result<std::vector<Obstacle>> check(const Plan& plan, const Inventory& present,
                                      const Inventory& target) const;

 private:
  [[nodiscard]] std::set<std::string> needed_with_collation(const Definition& object) const;
  [[nodiscard]] std::optional<Lack> lack_for(const Definition& object,
                                             const std::set<std::string>& on_database,
                                             bool creates) const;
  [[nodiscard]] std::vector<std::string> lacking_to_act_as(const std::string& definer,
                                                           bool creates) const;

  Privileges privileges_;
  Product product_;
  std::string database_;
  std::string collation_;  // The database's.
  std::string login_;
  std::string account_;
  bool distrusts_programs_ = false;  // The binary log is on, and no setting makes up for it.
};

// The next step, for a fix.
[[nodiscard]] std::string administrator_runs(std::string_view statements);

}  // namespace agents::engines::mysql
