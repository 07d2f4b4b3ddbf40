#include "project/sources/compose_file.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "project/file/inside.hpp"
#include "types/variables/expansion.hpp"

namespace agents::project {
namespace {

Result<Yaml> read_document(const fs::path& root, const fs::path& file) {
  return parse_yaml(file.native(), TRY(plain_text(file.native(), TRY(read_inside(root, file)))));
}

// An `environment` may be a list of NAME=VALUE.
void spell_as_map(Yaml& node) {
  if (node.key != "environment" || !node.is(Yaml::Kind::kList)) return;
  node.kind = Yaml::Kind::kMap;
  for (Yaml& item : node.items) {
    const std::size_t equals = item.text.find('=');
    item.key = item.text.substr(0, equals);
    if (equals == std::string::npos) item.kind = Yaml::Kind::kNull;
    item.text.erase(0, equals == std::string::npos ? equals : equals + 1);
  }
}

// Maps merge and lists grow, unless a tag says otherwise.
void override_with(Yaml other, Yaml& node) {
  spell_as_map(other);
  spell_as_map(node);
  if (other.tag == "!reset") other = {.key = other.key};
  if (other.kind != node.kind || other.is(Yaml::Kind::kScalar) || other.tag == "!override") {
    node = std::move(other);
    return;
  }
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < node.items.size(); ++i) places[node.items[i].key] = i;
  for (Yaml& item : other.items) {
    if (node.is(Yaml::Kind::kMap) && places.contains(item.key)) {
      Yaml& same = node.items[places[item.key]];
      override_with(std::move(item), same);
    } else {
      node.items.push_back(std::move(item));
    }
  }
}

// Removes the last part of ADDRESS:PUBLISHED:TARGET, and returns it.
std::string take_last_part(std::string& text) {
  const std::size_t colon = text.rfind(':');
  std::string part = text.substr(colon + 1);
  text.resize(colon == std::string::npos ? 0 : colon);
  return part;
}

}  // namespace

Result<ComposeFile> ComposeFile::read(const fs::path& root, const fs::path& file,
                                      const types::Dotenv& dotenv) {
  Yaml document = TRY(read_document(root, file));
  for (const char* ending : {".override.yaml", ".override.yml"}) {
    const fs::path other = file.parent_path() / (file.stem().native() + ending);
    if (!is_there(root / other)) continue;
    Yaml changes = TRY(read_document(root, other));
    if (changes.is(Yaml::Kind::kMap)) override_with(std::move(changes), document);
    break;
  }
  return ComposeFile(root, file.parent_path(), std::move(document), dotenv);
}

Setting ComposeFile::setting(std::string_view text) const {
  Setting setting;
  const auto lookup = [&](const std::string& name) {
    auto value = dotenv_->find(name).value_or(std::nullopt);
    if (value) setting.variables.push_back(name);
    if (!value) setting.unset = name;
    return value;
  };
  setting.text = types::expand(text, types::Quoting::kCompose, lookup).value_or("");
  return setting;
}

std::vector<ComposeFile::Port> ComposeFile::ports(const Yaml& service) const {
  std::vector<Port> ports;
  for (const Yaml& item : service["ports"].items) {
    Port port{setting(item["host_ip"].text).text, setting(item["published"].text),
              setting(item["target"].text).text};
    if (item.is(Yaml::Kind::kScalar)) {
      port.published = setting(item.text);
      port.address = port.published.text.substr(0, port.published.text.find('/'));
      port.target = take_last_part(port.address);
      port.published.text = take_last_part(port.address);
    }
    if (port.address == "0.0.0.0" || port.address == "[::]" || port.address == "::") {
      port.address.clear();
    }
    if (parse_integer(port.published.text).value_or(0) <= 0) port.published = {};
    ports.push_back(std::move(port));
  }
  return ports;
}

Result<void> ComposeFile::add_env_file(const Yaml& item, Environment& environment) const {
  const std::string& name = item.is(Yaml::Kind::kMap) ? item["path"].text : item.text;
  const fs::path file = (folder_ / setting(name).text).lexically_normal();
  if (item["required"].text == "false" && !is_there(root_ / file)) return {};
  const bool is_ours = root_ / file == dotenv_->file() && is_there(root_ / file);
  const types::Dotenv variables =
      is_ours ? *dotenv_ : TRY(read_inside(root_, file).and_then(types::Dotenv::parse));
  for (const types::Dotenv::Assignment& each : variables.assignments()) {
    Setting& value = environment[each.name] = {each.value};
    if (is_ours) value.variables.push_back(each.name);
  }
  return {};
}

Result<ComposeFile::Environment> ComposeFile::environment(const Yaml& service) const {
  Environment environment;
  const Yaml& files = service["env_file"];
  for (const Yaml& item : files.is(Yaml::Kind::kScalar) ? std::vector{files} : files.items) {
    TRY(add_env_file(item, environment));
  }
  Yaml listed = service["environment"];
  spell_as_map(listed);
  for (const Yaml& item : listed.items) {
    environment[item.key] = setting(item.is(Yaml::Kind::kNull) ? "${" + item.key + "}" : item.text);
  }
  return environment;
}

std::map<std::string, fs::path> ComposeFile::mounts(const Yaml& service) const {
  std::map<std::string, fs::path> mounts;
  const auto add = [&](std::string_view target, std::string_view source) {
    mounts[std::string(target)] = (root_ / folder_ / source).lexically_normal();
  };
  for (const Yaml& item : service["volumes"].items) {
    const std::string text =
        setting(item.is(Yaml::Kind::kMap) ? item["source"].text + ":" + item["target"].text
                                          : item.text)
            .text;
    const std::vector<std::string_view> parts = split(text, ':');
    if (parts.size() > 1 && text.find_first_of("./") == 0) add(parts[1], parts[0]);
  }
  for (const Yaml& item : service["secrets"].items) {
    const std::string& name = item.is(Yaml::Kind::kMap) ? item["source"].text : item.text;
    const std::string target = item["target"].text.empty() ? name : item["target"].text;
    const std::string file = setting(document_["secrets"][name]["file"].text).text;
    if (!file.empty()) add((fs::path("/run/secrets") / target).native(), file);
  }
  return mounts;
}

}  // namespace agents::project
