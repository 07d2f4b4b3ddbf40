#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "agents/handler.hpp"
#include "s3/signer.hpp"

namespace agents::s3 {

// A resource's fields, with AWS's variables and profile files behind them. Nothing else is ever
// asked for a key: no metadata service, and no other program.
class Profile {
 public:
  static Result<Profile> of(const Settings& fields);

  // Empty if it is not set.
  [[nodiscard]] std::string field(std::string_view name) const;
  // The field, else the first of the variables that is set, else the profile's entry.
  [[nodiscard]] std::string option(std::string_view name,
                                   std::initializer_list<const char*> variables,
                                   std::string_view entry) const;
  // The store's URL, looked for in the order of AWS's own tools. Empty for AWS itself.
  Result<std::string> endpoint() const;
  // All from one source: the fields, the profile that a field names, the environment, or the
  // environment's profile.
  Result<Credentials> credentials() const;

 private:
  Result<Credentials> credentials_in_files() const;

  Settings fields_;
  std::string name_;
  Settings entries_;   // One in the block "s3 =" is named "s3.NAME".
  Settings services_;  // Those of the section that the entry "services" names.
};

}  // namespace agents::s3
