#include "cli/input.hpp"

#include <unistd.h>

#include <memory>

#include "base/os/paths.hpp"
#include "base/os/seekable_input.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"

namespace agents::cli {
namespace {

constexpr std::uint64_t kMostPipedBytes = 4'000'000'000;

Result<File> open_input_file(Invocation& call) {
  const std::string path = call.arguments.value("file");
  if (call.arguments.has("file") && path != "-") {
    return File::open(TRY(absolute_path(path)), O_RDONLY);
  }
  if (::isatty(STDIN_FILENO) != 0) call.console.say("Reading from the terminal; end with Ctrl-D.");
  return File(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input");
}

ByteSource ending_at(std::uint64_t most_bytes, ByteSource source, Failure refusal) {
  return [left = most_bytes, source = std::move(source),
          refusal = std::move(refusal)](std::span<char> buffer) mutable -> Result<std::size_t> {
    const std::size_t size = TRY(source(buffer));
    if (size > left) return refusal;
    left -= size;
    return size;
  };
}

}  // namespace

Result<ByteSource> open_input(Invocation& call) {
  if (call.arguments.has("data")) {
    auto data = std::make_shared<std::string>(call.arguments.value("data"));
    return [data, source = source_of(*data)](std::span<char> buffer) { return source(buffer); };
  }
  const auto file = std::make_shared<File>(TRY(open_input_file(call)));
  const mode_t mode = TRY(file->status()).st_mode;
  if (S_ISDIR(mode)) return os_failure(EISDIR, "cannot read " + quote(file->name()));
  if (S_ISREG(mode)) {
    if (const auto input = TRY(SeekableInput::in_place(file))) return input->stream();
  }
  ByteSource source = std::bind_front(&File::read, file);
  if (S_ISREG(mode) || S_ISBLK(mode)) return source;
  if (S_ISCHR(mode) && ::isatty(file->descriptor()) == 0) {
    // /dev/null still gives an empty file.
    return ending_at(
        0, std::move(source),
        fail(ErrorCode::kInvalidArgument, quote(file->name()) + " is a device that may never end",
             {}, "pipe in the part that you want, as with: head -c 1M"));
  }
  return ending_at(kMostPipedBytes, std::move(source),
                   fail(ErrorCode::kInvalidArgument,
                        "more than " + human_size(kMostPipedBytes) + " came through the pipe", {},
                        "save the content to a file, and give that with --file"));
}

}  // namespace agents::cli
