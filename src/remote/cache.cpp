#include "remote/cache.hpp"

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "remote/layout.hpp"

namespace agents::remote {

std::string encode_cache(const Cache& cache) {
  Encoder out;
  out.number(cache.packs.size());
  for (const auto& [name, pack] : cache.packs) {
    out.text(name).number(pack.size).text(pack.label).flag(pack.is_suspect);
    out.text(encode_table(pack.entries));
  }
  return out.pairs(cache.documents).texts({cache.whole.begin(), cache.whole.end()}).take();
}

Result<Cache> decode_cache(std::string_view bytes) {
  Decoder in(bytes);
  Cache cache;
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string name(in.text());
    if (!is_object_in(kPacks, name)) in.reject();
    Pack& pack = cache.packs[name];
    pack = {.name = name, .size = in.number(), .label = std::string(in.text())};
    pack.is_suspect = in.flag();
    pack.entries = TRY(decode_table(in.text(), pack.size));
  }
  cache.documents = in.pairs<decltype(cache.documents)>();
  for (std::string& id : in.texts()) cache.whole.insert(std::move(id));
  TRY(in.finish("cache"));
  return cache;
}

Cache load_cache(const fs::path& file) {
  const std::string bytes = read_file(file).value_or("");
  if (bytes.size() < sizeof(Fingerprint)) return {};
  const std::string_view body = std::string_view(bytes).substr(sizeof(Fingerprint));
  if (Fingerprint::of(body) != hash_from<Fingerprint>(bytes)) return {};
  return decode_cache(body).value_or(Cache());
}

// It is not synced: the fingerprint shows what a power loss has done.
Result<void> save_cache(const Cache& cache, const fs::path& file) {
  TRY(make_folders(file.parent_path(), 0700));
  const File folder = TRY(open_folder(file.parent_path()));
  StagedFile staged = TRY(StagedFile::create(folder));
  const std::string body = encode_cache(cache);
  TRY(staged.file().write(Fingerprint::of(body).view()));
  TRY(staged.file().write(body));
  return staged.publish(file.filename());
}

}  // namespace agents::remote
