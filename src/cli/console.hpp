#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"
#include "base/json_writer.hpp"
#include "cli/progress_bar.hpp"
#include "output/style.hpp"

namespace agents::cli {

using output::Colour;
using output::Style;

// Results go to standard output, and messages to standard error.
class Console {
 public:
  Console();

  void use_json() { json_ = true; }
  [[nodiscard]] bool json() const { return json_; }
  [[nodiscard]] Style style() const { return out_style_; }
  [[nodiscard]] Style message_style() const { return error_style_; }
  // Null unless messages go to a terminal.
  [[nodiscard]] Progress* progress() { return error_style_.terminal ? &progress_ : nullptr; }
  // Whether there is a person to ask.
  [[nodiscard]] bool is_interactive() const;

  // Buffered, and written as given.
  void print(std::string_view bytes);
  // The same for a user's bytes, which a terminal gets as text.
  void print_content(std::string_view bytes);
  // One JSON object: `success`, `message`, and the members that `add_members` writes.
  void print_json(std::string_view message,
                  const std::function<void(JsonWriter&)>& add_members = {}, bool success = true);
  // A result: the `rendered` text, or JSON.
  void present(std::string_view message, std::string_view rendered,
               const std::function<void(JsonWriter&)>& add_members = {});
  // The outcome of a command without a result of its own: a message, or JSON.
  void conclude(std::string_view message, const std::vector<std::string>& warnings = {},
                const std::function<void(JsonWriter&)>& add_members = {});

  // These escape whatever a terminal would act on.
  void say(std::string_view message);
  void warn(std::string_view message);  // Once, though a preview and the real thing both have it.
  void complain(const Error& error);
  // The same for the error that ends the command, which is also its JSON result.
  void report(const Error& error, const std::function<void(JsonWriter&)>& add_members = {});

  // Text that a renderer has already made safe, as a message.
  void show(std::string_view rendered);
  // Anything but yes is no.
  [[nodiscard]] bool confirm(std::string_view question);

  // Fails once standard output has refused something.
  Result<void> status() const;
  void flush();

 private:
  void show_labelled(Colour colour, std::string_view label, std::string_view message);

  Style out_style_;
  Style error_style_;
  bool json_ = false;
  bool printed_ = false;
  int output_errno_ = 0;
  std::string buffer_;
  std::set<std::string> warned_;
  ProgressBar progress_;
};

}  // namespace agents::cli
