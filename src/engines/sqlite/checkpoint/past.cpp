#include "engines/sqlite/checkpoint/past.hpp"

#include <optional>

#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/image_database.hpp"
#include "engines/sqlite/checkpoint/snapshot.hpp"
#include "engines/sqlite/client/user_database.hpp"
#include "engines/sqlite/sql/driver.hpp"

namespace agents::engines::sqlite {
namespace {

struct OpenImage {
  Snapshot snapshot;
  std::optional<ImageDatabase> database;
};

}  // namespace

Result<std::unique_ptr<sql::Connection>> connect_to_image(const HandlerConfig& config,
                                                          const Manifest& state, const Job& job) {
  const auto image = std::make_shared<OpenImage>();
  image->snapshot = TRY(load_snapshot(state, job.store));
  const ImageDatabase& opened =
      image->database.emplace(TRY(ImageDatabase::open(image->snapshot.image(), job)));
  UserDatabase database =
      UserDatabase::of_image(TRY(opened.connect()), image, job.context.stop_token());
  return connect_for_reading(std::move(database), config);
}

}  // namespace agents::engines::sqlite
