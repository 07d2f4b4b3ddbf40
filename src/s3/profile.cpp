#include "s3/profile.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::s3 {
namespace {

std::string variable(const char* name) {
  return environment_variable(name).value_or("");
}

// Empty if there is no such file.
Result<std::string> text_of_file(const char* path_variable, std::string_view usual_path) {
  const std::string chosen = variable(path_variable);
  const auto path = absolute_path(chosen.empty() ? usual_path : chosen);
  if (!path) return "";
  const auto bytes = read_small_file(*path);
  if (!bytes && bytes.error().code == ErrorCode::kNotFound) return "";
  return retitled(bytes.and_then(decode_text), "cannot read " + quote(path->native()));
}

// Whether the heading is "[KIND NAME]". That of a profile may also be "[NAME]".
bool is_heading_of(std::string_view heading, std::string_view kind, std::string_view name) {
  const std::string_view words = trim(heading.substr(1, heading.find(']') - 1));
  if (words.starts_with(kind) && words.size() > kind.size() && is_space(words[kind.size()])) {
    return trim(words.substr(kind.size())) == name;
  }
  return kind == "profile" && words == name;
}

void add_entries(std::string_view text, std::string_view kind, std::string_view name,
                 Settings& entries) {
  bool wanted = false;
  std::string block;  // "s3 =" opens one, of the lines that are indented further.
  std::ptrdiff_t block_indent = 0;
  for (const std::string_view raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    const std::ptrdiff_t indent = line.data() - raw.data();
    if (indent <= block_indent) block.clear();
    if (line.starts_with('[')) wanted = is_heading_of(line, kind, name);
    const std::size_t sign = line.find('=');
    if (!wanted || sign == std::string_view::npos) continue;
    const std::string entry = block + to_lower(trim(line.substr(0, sign)));
    entries[entry] = trim(line.substr(sign + 1));
    if (!block.empty() || sign + 1 < line.size()) continue;
    block = entry + ".";
    block_indent = indent;
  }
}

bool is_given(const Credentials& credentials) {
  return !credentials.access_key_id.empty() || !credentials.secret_access_key.empty();
}

Result<Credentials> checked(Credentials credentials, const std::string& source) {
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    return fail(ErrorCode::kInvalidArgument, "only a part of an access key is in " + source, {},
                "give both its id and its secret there");
  }
  // These two are sent in headers.
  if (std::ranges::any_of(credentials.access_key_id + credentials.session_token,
                          [](unsigned char c) { return c <= ' '; })) {
    return fail(ErrorCode::kInvalidArgument,
                "the access key in " + source + " holds a space or a line break", {},
                "copy it again");
  }
  return credentials;
}

}  // namespace

Result<Profile> Profile::of(const Settings& fields) {
  Profile profile;
  profile.fields_ = fields;
  profile.name_ = profile.option("profile", {"AWS_PROFILE"}, {});
  if (profile.name_.empty()) profile.name_ = "default";
  const std::string config = TRY(text_of_file("AWS_CONFIG_FILE", "~/.aws/config"));
  add_entries(config, "profile", profile.name_, profile.entries_);
  add_entries(TRY(text_of_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")), "profile",
              profile.name_, profile.entries_);
  add_entries(config, "services", value_of(profile.entries_, "services"), profile.services_);
  return profile;
}

std::string Profile::field(std::string_view name) const {
  return value_of(fields_, name);
}

std::string Profile::option(std::string_view name, std::initializer_list<const char*> variables,
                            std::string_view entry) const {
  std::string value = field(name);
  for (const char* each : variables) {
    if (value.empty()) value = variable(each);
  }
  return value.empty() ? value_of(entries_, entry) : value;
}

Result<std::string> Profile::endpoint() const {
  const std::string only_field =
      option({}, {"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}, "ignore_configured_endpoint_urls");
  if (equals_ignoring_case(only_field, "true")) return field("endpoint");
  std::string url = option("endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, {});
  if (!url.empty()) return url;
  // To go on would send the key to another store than the one that was meant.
  if (const std::string section = value_of(entries_, "services");
      !section.empty() && services_.empty()) {
    return fail(ErrorCode::kInvalidArgument,
                "the profile " + quote(name_) + " names services that are not defined", {},
                "add the section " + quote("[services " + section + "]") +
                    on_command_line("or give --endpoint"));
  }
  url = value_of(services_, "s3.endpoint_url");
  return url.empty() ? value_of(entries_, "endpoint_url") : url;
}

Result<Credentials> Profile::credentials() const {
  const Credentials own{field("access_key_id"), field("secret_access_key"), field("session_token")};
  if (is_given(own) || !own.session_token.empty()) return checked(own, "the resource's fields");
  const Credentials exported{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                             variable("AWS_SESSION_TOKEN")};
  if (is_given(exported) && field("profile").empty()) return checked(exported, "the environment");
  return credentials_in_files();
}

Result<Credentials> Profile::credentials_in_files() const {
  const Credentials filed{value_of(entries_, "aws_access_key_id"),
                          value_of(entries_, "aws_secret_access_key"),
                          value_of(entries_, "aws_session_token")};
  const std::string source = "the profile " + quote(name_);
  // Beside a role, a key is only the way to that role.
  if (is_given(filed) && !entries_.contains("role_arn")) return checked(filed, source);
  for (const char* entry : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (!entries_.contains(entry)) continue;
    return fail(
        ErrorCode::kUnsupported, source + " gets its key through " + entry, {},
        on_command_line(
            "leave out --profile, and run: eval \"$(aws configure export-credentials --format "
            "env --profile " +
            shell_word(name_) + ")\""));
  }
  return fail(
      ErrorCode::kPermissionDenied, "there is no access key",
      entries_.empty() ? source + " does not exist" : source + " has none",
      on_command_line(
          "export AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the resource --profile, "
          "or --access-key-id-env and --secret-access-key-env"));
}

}  // namespace agents::s3
