#include "workspace/files/line_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "base/os/shared_library.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kMaxPatternBytes = 1000;
constexpr std::uint32_t kMaxHeapKibibytes = 64'000;
constexpr std::uint32_t kStepsPerCheck = 32;

struct Pcre : SharedLibrary {
  Pcre() : SharedLibrary("libpcre2-8.so.0", "pcre2_") {}

  decltype(&pcre2_compile_8) compile = find("compile_8");
  decltype(&pcre2_code_free_8) code_free = find("code_free_8");
  decltype(&pcre2_get_error_message_8) get_error_message = find("get_error_message_8");
  decltype(&pcre2_match_data_create_8) match_data_create = find("match_data_create_8");
  decltype(&pcre2_match_data_free_8) match_data_free = find("match_data_free_8");
  decltype(&pcre2_match_context_create_8) match_context_create = find("match_context_create_8");
  decltype(&pcre2_match_context_free_8) match_context_free = find("match_context_free_8");
  decltype(&pcre2_set_heap_limit_8) set_heap_limit = find("set_heap_limit_8");
  decltype(&pcre2_set_callout_8) set_callout = find("set_callout_8");
  decltype(&pcre2_match_8) match = find("match_8");
  decltype(&pcre2_get_startchar_8) get_startchar = find("get_startchar_8");
};

const Pcre& pcre() {
  static const Pcre kLibrary;
  return kLibrary;
}

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string pcre_message(int code) {
  std::array<char, 256> text{};
  pcre().get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(text.data()), text.size());
  return text.data();
}

}  // namespace

struct LinePattern::Compiled {
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  Owned<pcre2_code> code{nullptr, pcre().code_free};
  Owned<pcre2_match_data> data{pcre().match_data_create(1, nullptr), pcre().match_data_free};
  Owned<pcre2_match_context> context{pcre().match_context_create(nullptr),
                                     pcre().match_context_free};
  std::function<Result<void>()> check;
  Result<void> checked;
  std::uint32_t steps = 0;

  // The library's own limit on steps starts afresh at each character of the line.
  static int on_step(pcre2_callout_block* /*where*/, void* self) {
    auto& compiled = *static_cast<Compiled*>(self);
    if (++compiled.steps % kStepsPerCheck != 0) return 0;
    compiled.checked = compiled.check();
    return compiled.checked ? 0 : PCRE2_ERROR_CALLOUT;
  }
};

Result<LinePattern> LinePattern::compile(std::string_view pattern,
                                         std::function<Result<void>()> check) {
  if (pattern.empty() || pattern.size() > kMaxPatternBytes) {
    return fail(ErrorCode::kInvalidArgument, "a pattern has 1 to 1,000 bytes", {},
                "give a short piece of the line");
  }
  TRY(pcre().check("PCRE2", "libpcre2-8-0"));
  auto compiled = std::make_shared<Compiled>();
  int problem = 0;
  PCRE2_SIZE at = 0;
  compiled->code.reset(pcre().compile(units_of(pattern), pattern.size(),
                                      PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF |
                                          PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
                                      &problem, &at, nullptr));
  if (!compiled->code) {
    return fail(ErrorCode::kInvalidArgument, "the pattern is not a regular expression",
                fmt::format("{}, at byte {}", pcre_message(problem), at),
                R"(to find plain text, put \Q before it)");
  }
  if (!compiled->data || !compiled->context) return os_failure(ENOMEM, "cannot match a pattern");
  compiled->check = std::move(check);
  pcre().set_heap_limit(compiled->context.get(), kMaxHeapKibibytes);
  pcre().set_callout(compiled->context.get(), Compiled::on_step, compiled.get());
  return LinePattern(std::move(compiled));
}

Result<std::optional<std::size_t>> LinePattern::find_in(std::string_view line) const {
  const int outcome = pcre().match(compiled_->code.get(), units_of(line), line.size(), 0, 0,
                                   compiled_->data.get(), compiled_->context.get());
  if (outcome >= 0) return pcre().get_startchar(compiled_->data.get());
  if (outcome == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (outcome == PCRE2_ERROR_CALLOUT) TRY(compiled_->checked);
  return fail(ErrorCode::kInvalidArgument, "the pattern is too costly", pcre_message(outcome),
              "do without a repetition inside another, as in (a+)+");
}

}  // namespace agents::workspace
