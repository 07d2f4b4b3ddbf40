#include "engines/mysql/checkpoint/signs.hpp"

#include "base/codec.hpp"

namespace agents::engines::mysql {

std::string Signs::encode() const {
  if (era.empty()) return {};
  Encoder out;
  out.text(era).text(log);
  for (const auto& [name, table] : tables)
    out.text(name).raw(table.content.view()).number(table.stamp);
  return out.take();
}

Signs Signs::decode(std::string_view bytes) {
  Decoder in(bytes);
  Signs signs{std::string(in.text()), std::string(in.text())};
  while (!in.at_end()) {
    Table& table = signs.tables[std::string(in.text())];
    table = {hash_from<Fingerprint>(in.raw(sizeof(Fingerprint))), in.number()};
  }
  return in.finish("signs") ? signs : Signs();
}

}  // namespace agents::engines::mysql
