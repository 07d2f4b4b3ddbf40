#pragma once

#include <string>
#include <string_view>

#include "agents/result.hpp"

namespace agents {

// The base of a table of functions from a library that is loaded at first use, so that other
// commands do not wait for it, and run where it is not installed. It is never unloaded.
//
//   struct Api : SharedLibrary {
//     Api() : SharedLibrary("libz.so.1") {}
//     decltype(&zlibVersion) version = find("zlibVersion");
//   };
class SharedLibrary {
 public:
  // Fails with kUnsupported unless the library and all of the functions were found.
  Result<void> check(std::string_view name, std::string_view debian_package) const;
  // Empty if they were.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 protected:
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };

  // find() puts `prefix` before each name.
  explicit SharedLibrary(const char* file, const char* prefix = "");

  Symbol find(const char* function);

 private:
  void* handle_;
  std::string prefix_;
  std::string problem_;
};

}  // namespace agents
