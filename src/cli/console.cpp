#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::cli {
namespace {

constexpr std::size_t kBufferSize = std::size_t{64} << 10U;

Style style_of(int descriptor) {
  const bool terminal = ::isatty(descriptor) != 0;
  return {.terminal = terminal,
          .colour = terminal && environment_variable("NO_COLOR").value_or("").empty() &&
                    environment_variable("TERM") != "dumb"};
}

}  // namespace

Console::Console() : out_style_(style_of(STDOUT_FILENO)), error_style_(style_of(STDERR_FILENO)) {}

bool Console::is_interactive() const {
  return error_style_.terminal && ::isatty(STDIN_FILENO) != 0;
}

void Console::print(std::string_view bytes) {
  printed_ = true;
  buffer_ += bytes;
  if (buffer_.size() >= kBufferSize) flush();
}

void Console::print_content(std::string_view bytes) {
  if (out_style_.terminal) {
    print(printable(bytes, Layout::kKeepLinesAndTabs));
  } else {
    print(bytes);
  }
}

void Console::print_json(std::string_view message,
                         const std::function<void(JsonWriter&)>& add_members, bool success) {
  JsonWriter json;
  json.begin_object().key("success").boolean(success).key("message").text(message);
  if (add_members) add_members(json);
  print(json.end_object().take() + "\n");
}

void Console::present(std::string_view message, std::string_view rendered,
                      const std::function<void(JsonWriter&)>& add_members) {
  if (json_) {
    print_json(message, add_members);
  } else {
    print(rendered);
  }
}

void Console::conclude(std::string_view message, const std::vector<std::string>& warnings,
                       const std::function<void(JsonWriter&)>& add_members) {
  for (const std::string& warning : warnings) warn(warning);
  if (!json_) {
    say(message);
    return;
  }
  print_json(message, [&](JsonWriter& json) {
    if (add_members) add_members(json);
    json.key("warnings").texts(warnings);
  });
}

void Console::say(std::string_view message) {
  show(printable(message) + "\n");
}

void Console::warn(std::string_view message) {
  if (warned_.emplace(message).second) show_labelled(Colour::kYellow, "warning:", message);
}

void Console::complain(const Error& error) {
  show_labelled(Colour::kRed, "error:", error.message);
  if (!error.cause.empty()) show_labelled(Colour::kDim, "cause:", error.cause);
  if (!error.hint.empty()) show_labelled(Colour::kCyan, "hint: ", error.hint);
}

void Console::report(const Error& error, const std::function<void(JsonWriter&)>& add_members) {
  if (output_errno_ == EPIPE) return;  // The reader has seen enough.
  complain(error);
  if (!json_) return;
  if (printed_) print("\n");  // A streamed result broke off; the error gets a line of its own.
  print_json(
      error.message,
      [&](JsonWriter& json) {
        json.key("code").text(to_string(error.code));
        json.key("cause").text_or_null(error.cause).key("hint").text_or_null(error.hint);
        json.key("metadata").begin_object().key("error");
        json.text(error.cause.empty() ? error.message : error.cause).end_object();
        if (add_members) add_members(json);
      },
      false);
}

bool Console::confirm(std::string_view question) {
  show(fmt::format("{} [y/N] ", error_style_.paint(Colour::kBold, printable(question))));
  std::array<char, 256> line{};
  const ssize_t size = ::read(STDIN_FILENO, line.data(), line.size());
  if (size <= 0) return false;
  const std::string answer = to_lower(trim({line.data(), static_cast<std::size_t>(size)}));
  return answer == "y" || answer == "yes";
}

Result<void> Console::status() const {
  if (output_errno_ == 0) return {};
  return os_failure(output_errno_, "cannot write the output");
}

void Console::flush() {
  progress_.clear();
  for (std::string_view rest = buffer_; !rest.empty() && output_errno_ == 0;) {
    const ssize_t size = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (size < 0) output_errno_ = errno;
    if (size > 0) rest.remove_prefix(static_cast<std::size_t>(size));
  }
  buffer_.clear();
}

void Console::show(std::string_view rendered) {
  flush();
  std::ignore = std::fwrite(rendered.data(), 1, rendered.size(), stderr);
}

void Console::show_labelled(Colour colour, std::string_view label, std::string_view message) {
  show(fmt::format("{} {}\n", error_style_.paint(colour, label), printable(message)));
}

}  // namespace agents::cli
