#include "base/small_file.hpp"

#include <array>

#include "base/errors.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"

namespace agents {

Result<std::string> read_small_file(const fs::path& path) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20U;
  const File file = TRY(File::open(path, O_RDONLY));
  std::string content;
  std::array<char, 16384> buffer{};
  while (const std::size_t size = TRY(file.read(buffer))) {
    if (content.append(buffer.data(), size).size() <= kMostBytes) continue;
    return fail(ErrorCode::kInvalidArgument, "cannot read " + quote(path.native()),
                "it is larger than 1 MiB", "check that this is the right file");
  }
  return content;
}

}  // namespace agents
