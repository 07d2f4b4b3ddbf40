#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/checkpoint/row_format.hpp"
#include "engines/mysql/restore/row_changes.hpp"

// Stored rows become few statements, each short enough for the server and run under its rows' time
// zone. What is added is only certain to have been sent after flush().
namespace agents::engines::mysql {

// The way to one table, on a pinned session.
class RowChannel {
 public:
  // Is told INSERT, UPDATE or DELETE before each such statement, and may forbid it.
  using Watch = std::function<Result<void>(std::string_view event)>;

  // The session and the format must outlive it.
  static Result<RowChannel> open(Link& link, const RowFormat& format, Watch watch);

  [[nodiscard]] Link& link() const { return link_; }
  [[nodiscard]] const RowFormat& format() const { return format_; }
  // How many bytes of rows to join in one statement.
  [[nodiscard]] std::size_t batch_bytes() const;

  // The row's values. Of a very long row, the long ones are put together in variables, and are
  // good until the next call.
  Result<std::vector<std::string>> values_of(std::string_view line, bool& uses_variables) const;
  // Gives the number of rows that it changed.
  Result<std::uint64_t> run(std::string_view sql, std::string_view zone = kUtc) const;

 private:
  RowChannel(Link& link, const RowFormat& format, Watch watch, std::size_t room)
      : link_(link), format_(format), watch_(std::move(watch)), room_(room) {}

  Result<std::vector<std::string>> send_ahead(std::string_view line) const;

  Link& link_;
  const RowFormat& format_;
  Watch watch_;
  std::size_t room_;
};

class Deleter {
 public:
  explicit Deleter(const RowChannel& channel) : channel_(channel) {}

  Result<void> add(std::string_view line);
  // False if the rows are too many to find without a key, or if one was not found.
  Result<bool> flush();

 private:
  const RowChannel& channel_;
  std::vector<std::string> matches_;
  std::size_t bytes_ = 0;
  bool finds_all_ = true;
};

class Inserter {
 public:
  explicit Inserter(const RowChannel& channel) : channel_(channel) {}

  Result<void> add(std::string_view line);
  Result<void> flush();

 private:
  const RowChannel& channel_;
  std::map<std::string, std::string, std::less<>> statements_;  // By time zone.
  std::size_t bytes_ = 0;
};

// For a table with a key.
class Updater {
 public:
  // `displace` gets, abridged, each row that cannot have its values yet, since another holds a
  // unique one.
  Updater(const RowChannel& channel, rows::LineSink displace)
      : channel_(channel), displace_(std::move(displace)) {}

  Result<void> add(const RowUpdate& update);
  Result<void> flush();

 private:
  using Columns = std::vector<std::size_t>;
  struct Row {
    std::string line;
    std::string match;
    std::vector<std::string> values;  // Of the columns to set.
  };

  Result<void> write(const Columns& columns, std::span<const Row> group);
  [[nodiscard]] std::string statement_for(const Columns& columns, std::span<const Row> group) const;

  const RowChannel& channel_;
  rows::LineSink displace_;
  std::map<Columns, std::vector<Row>> groups_;
  std::size_t bytes_ = 0;
};

}  // namespace agents::engines::mysql
