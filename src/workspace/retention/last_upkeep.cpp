#include "workspace/retention/last_upkeep.hpp"

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "catalog/records.hpp"

namespace agents::workspace {
namespace {

fs::path upkeep_file(const catalog::Home& home, std::string_view project) {
  return home.upkeep() / Digest::of(project).hex().substr(0, 16);
}

}  // namespace

std::optional<LastUpkeep> LastUpkeep::load(const catalog::Home& home, std::string_view project) {
  const std::string bytes = read_file(upkeep_file(home, project)).value_or("");
  Decoder in(bytes);
  LastUpkeep last{.time_ms = static_cast<std::int64_t>(in.number() % INT64_MAX),
                  .store = {in.number(), in.number()},
                  .project_bytes = in.number(),
                  .max_size = in.number(),
                  .failure = {.problem = std::string(in.text()), .fix = std::string(in.text())}};
  if (!in.finish("upkeep")) return std::nullopt;
  return last;
}

Result<void> LastUpkeep::save(const catalog::Home& home, std::string_view project) {
  time_ms = catalog::now_ms();
  store = store::indexed_footprint_of(home.store()).value_or(store::Footprint());
  Encoder out;
  out.number(static_cast<std::uint64_t>(time_ms)).number(store.bytes).number(store.small_packs);
  out.number(project_bytes).number(max_size).text(failure.problem).text(failure.fix);
  TRY(make_folders(home.upkeep(), 0700));
  return write_private_file(upkeep_file(home, project), out.bytes());
}

}  // namespace agents::workspace
