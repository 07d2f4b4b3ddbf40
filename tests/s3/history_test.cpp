// Random histories of objects, their metadata and their tags.

#include "support/history.hpp"

#include "base/text.hpp"
#include "s3/bucket.hpp"
#include "s3/proxy.hpp"

namespace agents::test {
namespace {

class S3History : public BucketTest, public testing::WithParamInterface<unsigned> {
 protected:
  void set_versioning(const std::string& status) const {
    bucket.sh("s3 -X PUT \"$bucket?versioning=\" -d '<VersioningConfiguration><Status>" + status +
              "</Status></VersioningConfiguration>'");
  }

  // Few, so that steps meet. None is the folder of another, which MinIO would hide.
  std::string any_key() {
    return "data/" + dice.one_of({"a", "b.txt", "d/e", "d/f g+%2F", "d/é/&<日本>", "empty/"});
  }

  std::string any_content(const std::string& key) {
    if (key.ends_with('/') || dice.one_in(6)) return "";
    if (dice.one_in(8)) return random_bytes(300'000 + dice.below(3), 1);
    return dice.one_of({"1\n", "2\r\n", std::string("\0\xff", 2)});
  }

  std::vector<std::string> any_headers() {
    std::vector<std::string> headers;
    for (const std::vector<std::string>& choices : std::vector<std::vector<std::string>>{
             {"Content-Type: text/plain", "Content-Type: text/html; charset=utf-8"},
             {"Content-Encoding: gzip", "Content-Language: de"},
             {"Cache-Control: max-age=60", "Content-Disposition: attachment; filename=\"a b\""},
             {"Expires: Wed, 01 Dec 2094 16:20:00 GMT", "x-amz-meta-by: a b", "x-amz-meta-by: c"},
             {"x-amz-tagging: k=v", "x-amz-tagging: k=v%20w&l="}}) {
      if (dice.one_in(3)) headers.push_back(dice.one_of(choices));
    }
    return headers;
  }

  std::string step() {
    const std::string key = any_key();
    const bool exists = bucket.has(key);
    const std::size_t kind = exists ? dice.below(5) : 0;
    if (kind == 4) {
      bucket.remove(key);
      return "remove " + key;
    }
    if (kind >= 2) {
      std::map<std::string, std::string> tags;
      for (std::size_t left = dice.below(3); left > 0; --left) {
        const std::string value = dice.one_of({"", "1", "a b", "x+y=z", "-._/@:"});
        tags[dice.one_of({"k", "K", "a b", "c+d"})] = value;
      }
      bucket.tag(key, tags);
      return "give " + count_of(tags.size(), "tag") + " to " + key;
    }
    const std::string content = kind == 1 ? bucket.get(key) : any_content(key);
    const std::vector<std::string> headers = any_headers();
    bucket.put(key, content, headers);
    return "put " + count_of(content.size(), "byte") + " at " + key + " " + join(headers, " | ");
  }

  Dice dice{GetParam()};
  Proxy proxy;
};

INSTANTIATE_TEST_SUITE_P(Seeds, S3History, testing::ValuesIn(history_seeds(3)));

TEST_P(S3History, EveryCheckpointComesBack) {
  if (dice.one_in(3)) {  // A store that lists no tags.
    proxy.set_hook(
        [](auto&, auto& forward) { return Proxy::with_header(forward(), "Server", ""); });
    enrol("test/it", {{"endpoint", {proxy.endpoint()}}});
  }
  const std::size_t versioning = dice.below(4);
  if (versioning >= 2) set_versioning("Enabled");
  bucket.put("outside", "1");
  for (int i = 0; i < 3; ++i) step();
  if (versioning == 3) set_versioning("Suspended");
  check_history(*this, bucket, {.resource = "test/it", .step = [this] { return step(); }}, dice);
}

}  // namespace
}  // namespace agents::test
