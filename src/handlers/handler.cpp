#include "agents/handler.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents {

Result<std::vector<Child>> ResourceHandler::list_details(std::string_view path,
                                                         const Context& context) {
  std::vector<Child> children;
  for (std::string& name : TRY(list_children(path, context))) children.push_back({std::move(name)});
  return children;
}

Result<void> ResourceHandler::read_to(std::string_view path, const ByteSink& sink,
                                      const Context& context) {
  return sink(TRY(read(path, context)).data);
}

Result<DiffResult> ResourceHandler::diff_with(ResourceHandler& other, const DiffOptions& options,
                                              const Context& context) {
  return diff(TRY(other.location()).text, options, context);
}

Result<WriteResult> Writable::write_from(std::string_view path, const ByteSource& source,
                                         const Context& context) {
  constexpr std::uint64_t kMostBytes = 4'000'000'000;  // It is all held in memory.
  std::string data;
  std::vector<char> buffer(65536);
  while (const std::size_t size = TRY(source(buffer))) {
    TRY(context.check());
    if (data.size() + size > kMostBytes) {
      return fail(ErrorCode::kInvalidArgument, "the input is larger than " + human_size(kMostBytes),
                  {}, "split it into several writes");
    }
    data.append(buffer.data(), size);
  }
  return write(path, data, context);
}

}  // namespace agents
