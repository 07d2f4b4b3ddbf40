#pragma once

namespace agents::engines::postgres {

// While one exists, the queries of this process that follow each other closely share a connection.
// There may be one at a time.
class ConnectionKeeping {
 public:
  ConnectionKeeping();
  ConnectionKeeping(ConnectionKeeping&&) = delete;
  ~ConnectionKeeping();
};

}  // namespace agents::engines::postgres
