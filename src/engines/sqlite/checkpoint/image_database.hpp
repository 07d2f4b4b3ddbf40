#pragma once

#include <memory>
#include <optional>

#include "agents/checkpointable.hpp"
#include "base/sqlite_api.hpp"
#include "store/blob.hpp"

namespace agents::engines::sqlite {

// A connection to a stored image. It fetches only the pages that SQLite asks for.
class ImageDatabase {
 public:
  enum class Mode {
    kRead,
    kCopyOnWrite,  // What is written goes to a temporary file.
  };

  // The image and the job's members must outlive it.
  static Result<ImageDatabase> open(const store::Blob& image, const Job& job,
                                    Mode mode = Mode::kRead);
  ImageDatabase(ImageDatabase&& other) noexcept;
  ImageDatabase& operator=(ImageDatabase&&) = delete;
  ~ImageDatabase();

  const sqlite_api::Database& operator*() const { return database_; }
  const sqlite_api::Database* operator->() const { return &database_; }

  // Another connection, which only reads and knows no invented collation. It must end first.
  Result<sqlite_api::Database> connect() const;

  // Fails if the store has failed a read, which SQLite reports only as "disk I/O error".
  Result<void> check_store() const;

  // The image with all that has been committed.
  Result<store::Blob> save(const Context& context);

  // Whether values were compared, since the last call, by a collation that only the application
  // has. Their order was then a guess.
  [[nodiscard]] bool has_guessed_an_order() const;

  struct FileSystem;

 private:
  ImageDatabase(std::unique_ptr<FileSystem> file_system, sqlite_api::Database database);

  std::unique_ptr<FileSystem> file_system_;
  sqlite_api::Database database_;
};

}  // namespace agents::engines::sqlite
