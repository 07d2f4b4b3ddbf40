#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "support/database.hpp"

namespace agents::test {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

// "added a/b", for each changed object.
[[nodiscard]] std::vector<std::string> marked_paths(const ResourceChanges& changes);

// The ports of the two MinIO servers that scripts/with-servers has started.
[[nodiscard]] std::string s3_port();
[[nodiscard]] std::string s3_tls_port();

// A throwaway bucket, seen through the `curl` command and its own signer. Keys are the bucket's,
// whatever the prefix.
class Bucket final : public Subject {
 public:
  static constexpr const char* kKeyId = "test-key-id";
  static constexpr const char* kSecret = "test/secret+key";

  enum class Transport { kPlain, kTls };

  Bucket(const World& world, std::string prefix, Transport transport = Transport::kPlain);
  Bucket(const Bucket&) = delete;
  Bucket& operator=(const Bucket&) = delete;
  ~Bucket() override;

  [[nodiscard]] FieldValues fields() const override;
  [[nodiscard]] std::string location() const override { return "s3://" + name_ + "/" + prefix_; }
  [[nodiscard]] bool exists() const override;
  void destroy() const override;
  // Every key of the bucket outside sandboxes, with its headers, its tags and its SHA-256.
  [[nodiscard]] std::string dump() const override;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& endpoint() const { return endpoint_; }
  // Percent-encoded.
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] std::string get(const std::string& key) const;
  void put(const std::string& key, std::string_view bytes,
           const std::vector<std::string>& headers = {}) const;
  // Replaces all of its tags.
  void tag(const std::string& key, const std::map<std::string, std::string>& tags) const;
  void remove(const std::string& key) const;
  // The fields for a temporary key that may do only what a policy's statements allow.
  [[nodiscard]] FieldValues temporary_key(const std::string& statements) const;

  // Runs bash, in which `s3` is curl with the key, $store is the endpoint and $bucket the URL.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string sh(const std::string& script) const;

 private:
  const World& world_;
  std::string endpoint_;
  std::string name_;
  std::string prefix_;
};

// The resource "test/it" is the prefix "data/" of a bucket.
class BucketTest : public WorldTest {
 protected:
  void SetUp() override { enrol("test/it"); }

  // Adds or updates a resource that has the bucket's fields, but for `changes`.
  void enrol(const std::string& name, FieldValues changes = {},
             std::vector<std::string> excludes = {}) const {
    changes.merge(bucket.fields());
    must(workspace().add_resource({.type = "cloud.s3",
                                   .name = name,
                                   .fields = std::move(changes),
                                   .excludes = std::move(excludes),
                                   .update = true}));
  }
  [[nodiscard]] ResourceHandle it() const { return resource("test/it"); }

  Bucket bucket{*this, "data/"};
};

}  // namespace agents::test
