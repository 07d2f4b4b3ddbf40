#include "catalog/records.hpp"

#include <algorithm>
#include <chrono>

#include "base/codec.hpp"
#include "base/errors.hpp"

namespace agents::catalog {

const Member* Checkpoint::member(std::string_view resource_id) const {
  const auto found = std::ranges::find(members, resource_id, &Member::resource_id);
  return found == members.end() ? nullptr : &*found;
}

std::string new_id() {
  constexpr std::size_t kIdDigits = 12;
  return random_hex(kIdDigits);
}

std::int64_t now_ms() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::string encode(const Manifest& manifest) {
  return Encoder()
      .text(manifest.format)
      .raw(manifest.root.view())
      .raw(manifest.state.view())
      .choice(manifest.condition)
      .number(manifest.size)
      .texts(manifest.not_covered)
      .take();
}

Result<Manifest> decode_manifest(std::string_view bytes) {
  Decoder in(bytes);
  Manifest manifest{.format = std::string(in.text()),
                    .root = in.digest(),
                    .state = in.digest(),
                    .condition = in.choice(Condition::kDamaged),
                    .size = in.number(),
                    .not_covered = in.texts()};
  TRY(in.finish("manifest"));
  return manifest;
}

std::string encode(const Scope& scope) {
  Encoder out;
  out.number(scope.excludes.size());
  for (const auto& patterns : scope.excludes) out.texts(patterns);
  return out.texts(scope.left_out).flag(scope.keep_git).take();
}

Result<Scope> decode_scope(std::string_view bytes) {
  Decoder in(bytes);
  Scope scope;
  scope.excludes.resize(in.count());
  for (auto& patterns : scope.excludes) patterns = in.texts();
  scope.left_out = in.texts();
  scope.keep_git = in.flag();
  TRY(in.finish("scope"));
  return scope;
}

}  // namespace agents::catalog
