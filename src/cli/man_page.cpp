#include "cli/man_page.hpp"

#include <fmt/core.h>

#include "agents/types.hpp"
#include "base/text.hpp"
#include "cli/help.hpp"

namespace agents::cli {
namespace {

constexpr std::string_view kDescription = R"(.SH DESCRIPTION
.B agents
checkpoints databases, files, folders, containers and S3 buckets together,
shows what any program has changed in them, and rolls them back.
.PP
A SELECTOR is a resource (shop/db) or a namespace (shop).
In a project that agents init has set up, it can be left out.
A CHECKPOINT is an id, or a unique prefix of six characters or more.
Results go to standard output, and messages to standard error.
)";

constexpr std::string_view kClosingSections = R"(.SH EXIT STATUS
0 means done, 1 failed or interrupted, and 2 wrong usage.
With
.BR \-\-exit\-code ,
3 means that there are changes.
4 means that a conflict has stopped
.B revert
or a partial
.BR rollback .
.B run
ends with the status of its command.
.SH ENVIRONMENT
.TP
.B AGENTS_HOME
The state folder, which holds the checkpoints.
Default: $XDG_DATA_HOME/agents, else \(ti/.local/share/agents.
.TP
.B AGENTS_SESSION
The session that new steps belong to.
.TP
.B AGENTS_CHECKPOINT_LIMIT
How much write and delete checkpoint unasked.
Default: 10GB; 0 is no limit.
.TP
.B AGENTS_PG_DUMP
The pg_dump to use.
.TP
.B AGENTS_DUCKDB_LIBRARY
The libduckdb.so to use.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The full manual is in share/doc/agents, below the folder where agents is installed.
)";

// Lines that roff prints as they are, so that a command can be copied from the page.
std::string literal(std::string_view text) {
  std::string escaped = replace_all(trim(text), "\\", "\\e");
  escaped = replace_all(escaped, "-", "\\-");
  escaped = replace_all(escaped, "'", "\\(aq");
  escaped = replace_all(escaped, "`", "\\(ga");
  escaped = replace_all(escaped, "\"", "\\(dq");
  escaped = replace_all(escaped, "~", "\\(ti");
  return replace_all("\n" + escaped, "\n.", "\n\\&.").substr(1) + "\n";
}

std::string example(std::string_view lines) {
  return fmt::format(".PP\n.RS 4\n.EX\n{}.EE\n.RE\n", literal(lines));
}

std::string entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B {}{}", literal(term), literal(meaning));
}

std::string option_list(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) text += entry(spelling_of(option), meaning_of(option));
  return text;
}

std::string roff_of(const Command& command) {
  std::string text = ".SS " + literal(usage_line(command));
  for (const Paragraph& paragraph : description_of(command)) {
    text += paragraph.verbatim ? example(paragraph.text) : literal(paragraph.text);
  }
  return text + option_list(command.options) + example(join(command.examples, "\n"));
}

std::string type_list() {
  std::string text = literal("For a type's fields, run: agents resource add TYPE --help");
  for (const auto& [name, type] : built_in_types()) {
    if (type.user_addable) text += entry(name, type.description);
  }
  return text;
}

}  // namespace

std::string man_page(const std::vector<Command>& commands, std::string_view version) {
  std::string text = fmt::format(".TH AGENTS 1 \"\" \"agents {}\"\n.nh\n.ad l\n", version);
  text += ".SH NAME\nagents \\- " + literal(kPurpose);
  text += ".SH SYNOPSIS\n.B agents\nCOMMAND [ARGUMENT]... [OPTION]...\n";
  text += kDescription;
  text += example(join(first_examples(), "\n"));
  text += ".SH OPTIONS\nEvery command takes these.\n" + option_list(common_options());
  text += ".SH COMMANDS\n";
  for (const Command& command : commands) text += roff_of(command);
  text += ".SH TYPES\n" + type_list();
  text += kClosingSections;
  return text;
}

}  // namespace agents::cli
