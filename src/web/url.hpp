#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace agents::web {

// A path and its query, whose values may be any bytes.
class Url {
 public:
  using Parameter = std::pair<std::string, std::string>;

  // Leaves out the parameters that are empty.
  explicit Url(std::string path, std::initializer_list<Parameter> parameters = {});
  [[nodiscard]] static Url parse(std::string_view target);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Empty if it is absent.
  [[nodiscard]] std::string value(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;
  // The parameter "page", from 1. Whatever is not a page's number stands for the first.
  [[nodiscard]] std::size_t page() const;

  // With that value in place of any other; without the parameter if it is empty.
  [[nodiscard]] Url with(std::string name, std::string value) const;
  // One more value, which may be empty.
  void add(std::string name, std::string value);

  [[nodiscard]] std::string text() const;

 private:
  std::string path_;
  std::vector<Parameter> parameters_;
};

}  // namespace agents::web
