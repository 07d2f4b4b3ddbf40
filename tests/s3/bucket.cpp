#include "s3/bucket.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "contract/rig.hpp"

namespace agents::test {
namespace {

std::string from_servers(const std::string& variable) {
  if (auto value = environment_variable(variable)) return std::move(*value);
  throw std::runtime_error("$" + variable + " is not set; run the tests with scripts/with-servers");
}

std::string in_url(std::string_view key) {
  std::string encoded;
  for (const char c : key) {
    const bool plain = is_alphanumeric(c) || std::string_view("/-._~").find(c) != std::string::npos;
    encoded += plain ? std::string(1, c) : "%" + to_upper(to_hex({&c, 1}));
  }
  return encoded;
}

std::vector<std::string> elements_in(const std::string& xml, const std::string& name) {
  std::vector<std::string> texts;
  const std::string start = "<" + name + ">";
  for (auto at = xml.find(start); at != std::string::npos; at = xml.find(start, at)) {
    at += start.size();
    texts.push_back(xml.substr(at, xml.find('<', at) - at));
  }
  return texts;
}

const JoinsContract joins([] {
  return std::vector<Rig>{
      {.type = "cloud.s3",
       .make = [](const World& world,
                  const std::string& name) { return std::make_unique<Bucket>(world, name + "/"); },
       .apply =
           [](const World&, const Subject& subject, const std::string& script) {
             dynamic_cast<const Bucket&>(subject).sh("put() { s3 -X PUT -d $2 $store/" +
                                                     subject.location().substr(5) + "$1; }\n" +
                                                     script);
           },
       .create = "put a 1; put b/c 2",
       .change = "put a 3; put b/d 4",
       .children = {"a", "b/"},
       .path = "a",
       .data = "written"}};
});

}  // namespace

std::vector<std::string> marked_paths(const ResourceChanges& changes) {
  std::vector<std::string> paths;
  paths.reserve(changes.files.size());
  for (const FileChange& file : changes.files) {
    paths.push_back(fmt::format("{} {}", to_string(file.kind), file.path));
  }
  return paths;
}

std::string s3_port() {
  return from_servers("AGENTS_TEST_S3_PORT");
}

std::string s3_tls_port() {
  return from_servers("AGENTS_TEST_S3_TLS_PORT");
}

Bucket::Bucket(const World& world, std::string prefix, Transport transport)
    : world_(world),
      endpoint_(transport == Transport::kTls ? "https://localhost:" + s3_tls_port()
                                             : "http://127.0.0.1:" + s3_port()),
      name_("test-" + random_hex(12)),
      prefix_(std::move(prefix)) {
  sh("s3 -X PUT $bucket");
}

Bucket::~Bucket() {
  try {
    destroy();
  } catch (const std::exception& failure) {
    ADD_FAILURE() << failure.what();
  }
}

FieldValues Bucket::fields() const {
  return {{"endpoint", {endpoint_}}, {"region", {"us-east-1"}},   {"bucket", {name_}},
          {"prefix", {prefix_}},     {"access_key_id", {kKeyId}}, {"secret_access_key", {kSecret}}};
}

bool Bucket::exists() const {
  return sh("s3 --no-fail -I -o /dev/null -w '%{http_code}' $bucket") != "404";
}

void Bucket::destroy() const {
  sh("s3 --no-fail -X DELETE -H 'x-minio-force-delete: true' $bucket");
}

std::string Bucket::dump() const {
  std::string transfers;
  int number = 0;
  for (const std::string& key : keys()) {
    if (key.starts_with(".agents-sandboxes/")) continue;
    transfers += fmt::format(" -o {0} $bucket/{1} -o {0}.xml $bucket/{1}?tagging=", ++number, key);
  }
  if (number == 0) return "empty";
  return sh("rm -rf ../bodies; mkdir ../bodies; cd ../bodies; s3 -D - -w 'key %{url}\\n'" +
            transfers +
            " | grep -iE '^(key|cache-|content-(dis|enc|lang|type)|expires|x-amz-(meta|stor|tag))'"
            "; { grep -oP '<Tag>.*?</Tag>' *.xml || true; } | sort; rm *.xml; sha256sum *");
}

std::vector<std::string> Bucket::keys() const {
  std::vector<std::string> keys;
  for (std::string token;;) {
    const std::string page =
        sh("s3 \"$bucket?" + (token.empty() ? "" : "continuation-token=" + token + "&") +
           "encoding-type=url&list-type=2\"");
    for (const std::string& key : elements_in(page, "Key")) {
      keys.push_back(
          replace_all(replace_all(replace_all(key, "+", "%20"), "*", "%2A"), "%7E", "~"));
    }
    const std::vector<std::string> next = elements_in(page, "NextContinuationToken");
    if (next.empty()) return keys;
    token = replace_all(in_url(next[0]), "/", "%2F");
  }
}

bool Bucket::has(const std::string& key) const {
  return sh("s3 --no-fail -I -o /dev/null -w '%{http_code}' $bucket/" + in_url(key)) == "200";
}

std::string Bucket::get(const std::string& key) const {
  return sh("s3 $bucket/" + in_url(key));
}

void Bucket::put(const std::string& key, std::string_view bytes,
                 const std::vector<std::string>& headers) const {
  world_.put("../body", bytes);
  std::string script = "s3 -X PUT --data-binary @../body $bucket/" + in_url(key);
  for (const std::string& header : headers) script.append(" -H ").append(shell_word(header));
  sh(script);
}

void Bucket::tag(const std::string& key, const std::map<std::string, std::string>& tags) const {
  std::string xml = "<Tagging><TagSet>";
  for (const auto& [name, value] : tags) {
    xml += fmt::format("<Tag><Key>{}</Key><Value>{}</Value></Tag>", name, value);
  }
  sh(fmt::format(
      "s3 {} $bucket/{}?tagging=",
      tags.empty() ? "-X DELETE" : "-X PUT -d " + shell_word(xml + "</TagSet></Tagging>"),
      in_url(key)));
}

void Bucket::remove(const std::string& key) const {
  sh("s3 -X DELETE $bucket/" + in_url(key));
}

FieldValues Bucket::temporary_key(const std::string& statements) const {
  const std::string policy = R"({"Version": "2012-10-17", "Statement": [)" + statements + "]}";
  const std::string reply =
      sh("signed --aws-sigv4 aws:amz:us-east-1:sts -d 'Action=AssumeRole&Version=2011-06-15'"
         " --data-urlencode " +
         shell_word("Policy=" + policy) + " $store/");
  return {{"access_key_id", {elements_in(reply, "AccessKeyId").at(0)}},
          {"secret_access_key", {elements_in(reply, "SecretAccessKey").at(0)}},
          {"session_token", {elements_in(reply, "SessionToken").at(0)}}};
}

std::string Bucket::sh(const std::string& script) const {
  return world_.sh(fmt::format(
      R"(store={} bucket={}/{}
signed() {{ curl -q -sS --fail --noproxy '*' --cacert "$AGENTS_TEST_TLS/ca.crt" -u {}:{} "$@"; }}
s3() {{ signed --aws-sigv4 aws:amz:us-east-1:s3 -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@"; }}
{})",
      endpoint_, endpoint_, name_, kKeyId, kSecret, script));
}

}  // namespace agents::test
