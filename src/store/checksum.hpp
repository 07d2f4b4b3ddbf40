#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct XXH3_state_s;

namespace agents::store {

// The XXH3-64 of bytes that come in pieces. It shows damage at the speed of reading.
class Checksum {
 public:
  Checksum();

  void add(std::string_view bytes);
  [[nodiscard]] std::int64_t value() const;

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };
  std::unique_ptr<XXH3_state_s, Free> state_;
};

}  // namespace agents::store
