#include "base/charset.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/text.hpp"

namespace agents {

std::optional<std::string> convert_to_utf8(std::string_view input, std::string_view charset) {
  std::string name = replace_all(to_upper(charset), "_", "-");
  if (name.starts_with("WIN") && !name.starts_with("WINDOWS")) name.replace(0, 3, "CP");
  iconv_t converter = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string output;
  output.reserve(input.size() + (input.size() / 4));
  char* from = const_cast<char*>(input.data());  // NOLINT(*-const-cast): iconv only reads it.
  std::size_t unread = input.size();
  for (bool is_full = true; is_full;) {
    std::array<char, 4096> block;  // NOLINT(*-member-init): filled by the call.
    char* to = block.data();
    std::size_t room = block.size();
    is_full = iconv(converter, &from, &unread, &to, &room) == SIZE_MAX && errno == E2BIG;
    output.append(block.data(), block.size() - room);
  }
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  return output;
}

}  // namespace agents
