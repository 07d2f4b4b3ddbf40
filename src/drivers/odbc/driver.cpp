#include "drivers/odbc/driver.hpp"

#include "base/errors.hpp"
#include "drivers/odbc/connection.hpp"
#include "types/settings.hpp"

namespace agents::drivers::odbc {
namespace {

class OdbcDriver final : public sql::Driver {
 public:
  Result<Location> locate(const HandlerConfig& config) const override {
    const sql::Login login{.connection_string = types::setting(config, "connection_string")};
    TRY(choose_profile(built_in_profiles(), login));
    TRY(types::Timeouts::of(config));
    return Location{.text = place_in(login.connection_string), .remote = true};
  }

  Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const override {
    config.settings["connection_string"] = location;
    return config;
  }

  Result<std::unique_ptr<sql::Connection>> connect(const HandlerConfig& config, sql::Access access,
                                                   const Context& context) const override {
    if (access == sql::Access::kSandbox) {
      return fail(ErrorCode::kUnsupported, "an ODBC driver cannot be kept from committing");
    }
    TRY(context.check());
    const types::Timeouts timeouts = TRY(types::Timeouts::of(config));
    return TRY(odbc::connect(built_in_profiles(),
                             {.connection_string = types::setting(config, "connection_string"),
                              .connect_timeout = timeouts.connect},
                             {access, types::setting(config, "schema"), timeouts.statement}));
  }
};

}  // namespace

const sql::Driver& driver() {
  static const OdbcDriver kDriver;
  return kDriver;
}

}  // namespace agents::drivers::odbc
