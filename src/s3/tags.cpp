#include "s3/tags.hpp"

#include <pugixml.hpp>

#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::s3 {
namespace {

std::string as_tagging(const Tags& tags) {
  pugi::xml_document document;
  pugi::xml_node set = document.append_child("Tagging").append_child("TagSet");
  for (const auto& [name, value] : tags) {
    pugi::xml_node tag = set.append_child("Tag");
    tag.append_child("Key").text() = name.c_str();
    tag.append_child("Value").text() = value.c_str();
  }
  std::ostringstream xml;
  document.save(xml, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return std::move(xml).str();
}

}  // namespace

Tags parse_tags(std::string_view encoded) {
  Tags tags;
  for (const std::string_view pair : split(encoded, '&')) {
    if (pair.empty()) continue;
    const std::size_t sign = pair.find('=');
    tags[decode_key(pair.substr(0, sign))] =
        sign == std::string_view::npos ? "" : decode_key(pair.substr(sign + 1));
  }
  return tags;
}

Result<std::optional<Tags>> read_tags(Client& client, const std::string& key,
                                      const Context& context) {
  const Request request{.key = key, .query = {{"tagging", ""}}};
  const Reply reply = TRY(client.ask(request, context));
  if (reply.code == "AccessDenied" || reply.code == "NoSuchKey") return std::nullopt;
  if (!reply.ok()) return client.refusal(request, reply);
  pugi::xml_document document;
  const bool parsed = document.load_buffer(reply.body.data(), reply.body.size(),
                                           pugi::parse_default | pugi::parse_ws_pcdata_single);
  if (!parsed || document.child("Tagging").empty()) {
    return unexpected_reply("it sent something else for the tags of " + quote(key));
  }
  Tags tags;
  for (const pugi::xml_node tag : document.child("Tagging").child("TagSet").children("Tag")) {
    tags[tag.child_value("Key")] = tag.child_value("Value");
  }
  return tags;
}

Result<void> write_tags(Client& client, const std::string& key, const Tags& tags,
                        const Context& context) {
  const std::string body = tags.empty() ? "" : as_tagging(tags);
  TRY(client.send({tags.empty() ? "DELETE" : "PUT", key, {{"tagging", ""}}, {}, body}, context));
  return {};
}

}  // namespace agents::s3
