#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agents/handler.hpp"
#include "sql/driver.hpp"

namespace agents::handlers {

// A database of which there is only a driver: as DatabaseResourceHandler, but with no checkpoints,
// sandboxes or dry runs. The workspace changes it only for a caller who waives the checkpoint.
class ForeignDatabaseHandler final : public ResourceHandler, public Writable, public Queryable {
 public:
  ForeignDatabaseHandler(const sql::Driver& driver, HandlerConfig config)
      : driver_(driver), config_(std::move(config)) {}

  Result<Location> location() const override;
  Result<std::string> test(const Context& context) override;

  Result<Content> read(std::string_view path, const Context& context) override;
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override;
  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override;
  Result<DiffResult> diff_with(ResourceHandler& other, const DiffOptions& options,
                               const Context& context) override;

  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) override;
  Result<DeleteResult> remove(std::string_view path, const Context& context) override;

  Result<void> query(std::string_view sql, const QueryOptions& options, RowSink& sink,
                     const Context& context) override;
  Result<std::vector<TableInfo>> describe(std::string_view table, const Context& context) override;

 private:
  Result<std::unique_ptr<sql::Connection>> connect(sql::Access access,
                                                   const Context& context) const;
  Result<DiffResult> diff_against(const HandlerConfig& other, const DiffOptions& options,
                                  const Context& context) const;

  const sql::Driver& driver_;
  HandlerConfig config_;
};

}  // namespace agents::handlers
