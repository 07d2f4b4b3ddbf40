#include "mcp/tool.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "output/times.hpp"

namespace agents::mcp {
namespace {

using Type = Parameter::Type;

std::string_view schema_type(Type type) {
  if (type == Type::kText) return "string";
  return type == Type::kCount ? "integer" : "boolean";
}

Result<void> check_value(const Parameter& parameter, const rpc::Json& value) {
  const auto wrong = [&](std::string_view problem) {
    return fail(ErrorCode::kUsage, fmt::format("the argument '{}' {}", parameter.name, problem));
  };
  // Some clients send null for what they leave out.
  if (value.is_absent() || value.is_null()) {
    return parameter.required ? wrong("is missing") : Result<void>();
  }
  if (parameter.type == Type::kText && !value.text()) return wrong("must be a string");
  if (parameter.type == Type::kFlag && !value.boolean()) return wrong("must be true or false");
  if (parameter.type == Type::kCount && value.integer().value_or(-1) < 0) {
    return wrong("must be a whole number, 0 or more");
  }
  return {};
}

Result<void> check_values(const Tool& tool, const rpc::Json& values) {
  if (!values.is_object() && !values.is_absent() && !values.is_null()) {
    return fail(ErrorCode::kUsage, "the arguments must be an object");
  }
  for (const std::string& name : values.keys()) {
    if (std::ranges::find(tool.parameters, name, &Parameter::name) == tool.parameters.end()) {
      return fail(ErrorCode::kUsage, "there is no argument " + quote(name));
    }
  }
  for (const Parameter& parameter : tool.parameters) {
    TRY(check_value(parameter, values[parameter.name]));
  }
  return {};
}

}  // namespace

std::string_view Arguments::text(std::string_view name) const {
  return values_[name].text().value_or("");
}

std::uint64_t Arguments::count(std::string_view name) const {
  return static_cast<std::uint64_t>(values_[name].integer().value_or(0));
}

bool Arguments::flag(std::string_view name) const {
  return values_[name].boolean().value_or(false);
}

bool Arguments::has(std::string_view name) const {
  return !values_[name].is_absent() && !values_[name].is_null();
}

Result<ResourceHandle> ToolCall::resource() const {
  const std::string_view name = arguments.text("resource");
  if (arguments.text("at").empty()) return access.for_reading(name);
  ResourceHandle past = TRY(access.for_reading_at(name, arguments.text("at")));
  if (const auto& moment = past.moment()) {
    notes.add_about_result(fmt::format("At checkpoint {} ({}).", moment->checkpoint_id,
                                       output::utc_time(moment->created)));
  }
  return past;
}

Window ToolCall::window(std::uint64_t default_rows) const {
  const std::uint64_t offset = arguments.count("offset");
  if (!arguments.has("max_rows")) return {offset, default_rows};
  return Window::of_rows(offset, arguments.count("max_rows"), options.max_page_bytes);
}

std::string ToolCall::show(std::string_view text, std::size_t max_bytes) const {
  TextPage page(arguments.count("offset"), tool.gives_text ? Spelling::kPlain : Spelling::kInJson,
                max_bytes);
  page.append(text);
  notes.add_about_result(page.note(kRepeat));
  return std::string(page.text());
}

void write_tool(JsonWriter& json, const Tool& tool) {
  json.begin_object().key("name").text(tool.name).key("description").text(tool.description);
  json.key("inputSchema").begin_object().key("type").text("object");
  std::vector<std::string> required;
  json.key("properties").begin_object();
  for (const Parameter& parameter : tool.parameters) {
    json.key(parameter.name).begin_object().key("type").text(schema_type(parameter.type));
    if (!parameter.description.empty()) json.key("description").text(parameter.description);
    json.end_object();
    if (parameter.required) required.emplace_back(parameter.name);
  }
  json.end_object();
  if (!required.empty()) json.key("required").texts(required);
  json.key("additionalProperties").boolean(false).end_object();

  json.key("annotations").begin_object();
  json.key("readOnlyHint").boolean(tool.effect == Tool::Effect::kNone);
  if (tool.effect != Tool::Effect::kNone) {
    json.key("destructiveHint").boolean(tool.effect == Tool::Effect::kDestroys);
  }
  json.key("openWorldHint").boolean(false).end_object().end_object();
}

Result<Arguments> check_arguments(const Tool& tool, const rpc::Json& values) {
  Result<void> checked = check_values(tool, values);
  if (checked) return Arguments(values);
  std::vector<std::string> names;
  names.reserve(tool.parameters.size());
  for (const Parameter& parameter : tool.parameters) {
    names.push_back(fmt::format("{}{}", parameter.name, parameter.required ? " (required)" : ""));
  }
  advise(checked.error(), Advice(fmt::format("{} takes {}", tool.name, join(names, ", "))));
  return Failure(std::move(checked.error()));
}

}  // namespace agents::mcp
