#include "base/os/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace agents {
namespace {

std::string last_problem() {
  const char* problem = ::dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread.
  return problem == nullptr ? "it lacks a function" : problem;
}

}  // namespace

SharedLibrary::SharedLibrary(const char* file, const char* prefix)
    : handle_(::dlopen(file, RTLD_LAZY | RTLD_LOCAL)), prefix_(prefix) {
  if (handle_ == nullptr) problem_ = last_problem();
}

Result<void> SharedLibrary::check(std::string_view name, std::string_view debian_package) const {
  if (problem_.empty()) return {};
  return fail(ErrorCode::kUnsupported, fmt::format("{} is not installed", name), problem_,
              fmt::format("install it, on Debian with: apt install {}", debian_package));
}

SharedLibrary::Symbol SharedLibrary::find(const char* function) {
  if (!problem_.empty()) return {};
  void* address = ::dlsym(handle_, (prefix_ + function).c_str());
  if (address == nullptr) problem_ = last_problem();
  return {address};
}

}  // namespace agents
