#include "workspace/effective_settings.hpp"

#include <algorithm>

#include "base/percent.hpp"
#include "base/text.hpp"
#include "types/fields.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kNoPlace = std::string_view::npos;

// From SCHEME://USER@HOST:PORT,HOST:PORT/DATABASE?socket=PATH. What it lacks is empty.
Settings fields_in(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  const auto take_from = [&](std::string_view mark) {
    const std::size_t at = std::min(url.find(mark), url.size());
    const std::string_view rest = url.substr(std::min(at + mark.size(), url.size()));
    url = url.substr(0, at);
    return percent_decoded(rest);
  };
  const std::string socket = take_from("?socket=");
  take_from("?");
  Settings fields = {{"dbname", take_from("/")}, {"user", ""}};
  if (const std::size_t at = url.find('@'); at != kNoPlace) {
    fields["user"] = percent_decoded(url.substr(0, at));
    url.remove_prefix(at + 1);
  }
  std::vector<std::string> hosts;
  std::vector<std::string> ports;
  for (const std::string_view server : split(url, ',')) {
    const std::size_t colon = server.ends_with(']') ? kNoPlace : server.rfind(':');
    std::string host = percent_decoded(server.substr(0, colon));
    hosts.push_back(host.starts_with('[') ? host.substr(1, host.size() - 2) : std::move(host));
    if (colon != kNoPlace) ports.emplace_back(server.substr(colon + 1));
  }
  fields["host"] = socket.empty() ? join(hosts, ",") : socket;
  fields["port"] = join(ports, ",");
  return fields;
}

// The clients spell one option as `sslmode`, `ssl-mode` and `ssl_mode`.
std::string without_punctuation(std::string_view text) {
  std::string letters = to_lower(text);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return replace_all(letters, "sslrootcert=", "sslca=");
}

void apply_connection_string(const std::string& address, const std::string& env_file,
                             FieldValues& fields) {
  const auto given = fields.find("connection_string");
  const bool has_string = given != fields.end() && !given->second.text.empty();
  if (has_string) {
    const std::string options = without_punctuation(
        types::resolve_value(given->first, given->second, env_file).value_or(""));
    std::erase_if(fields, [&](const auto& field) {
      const std::string& name = field.first;
      const bool is_option = name.starts_with("ssl_") || name == "connect_timeout";
      return name == "host" || name == "port" ||
             (is_option && options.find(without_punctuation(name) + "=") != kNoPlace);
    });
  }
  if (address.find("://") == kNoPlace) return;
  // Without a connection string, --host may still name the port.
  for (auto& [name, value] : fields_in(address)) {
    const auto field = fields.find(name);
    if (value.empty() ||
        (field == fields.end() ? !has_string
                               : field->second.source != FieldValue::Source::kLiteral)) {
      continue;
    }
    fields[name] = {std::move(value)};
  }
}

}  // namespace

Resource shown(UnitOfWork& unit, const ResourceRecord& record) {
  Resource resource = static_cast<const Resource&>(record);
  const FieldMap fields = resolve_fields(record.type, unit.types()).value_or(FieldMap());
  resource.fields = types::with_defaults(record.fields, fields);
  if (fields.contains("connection_string") && fields.contains("host")) {
    const auto bound = unit.bind_wherever(record);
    apply_connection_string(bound ? bound->location.address : "", record.env_file, resource.fields);
  }
  if (!record.is_clone()) return resource;
  // The rest are the handler's own, and the connection string leads to the original.
  std::erase_if(resource.fields, [&](const auto& field) {
    return !fields.contains(field.first) || field.first == "connection_string";
  });
  return resource;
}

std::string address_of(UnitOfWork& unit, const ResourceRecord& record) {
  const auto bound = unit.bind_wherever(record);
  if (!bound) return {};
  return bound->location.address.empty() ? bound->location.text : bound->location.address;
}

}  // namespace agents::workspace
