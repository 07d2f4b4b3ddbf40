#include "handlers/descriptor.hpp"
#include "handlers/s3/handler.hpp"
#include "types/declaration.hpp"

namespace agents::handlers {

Descriptors s3_descriptors() {
  using namespace types;
  const FieldMap fields = {
      {"bucket", required(text_field("The bucket"))},
      {"prefix", text_field("Only the keys below this folder")},
      {"endpoint", text_field("The URL of a store other than AWS")},
      {"region", text_field("The bucket's region")},
      {"access_key_id", secret_field("The access key's id")},
      {"secret_access_key", secret_field("The access key's secret")},
      {"session_token", secret_field("The token of a temporary access key")},
      {"profile", text_field("The profile in AWS's files that has the key")},
      {"addressing_style", text_field("Where a URL names the bucket: path or virtual")},
      {"sandbox_bucket", text_field("The bucket in which sandboxes are made")},
      {"ssl_ca", path_field("The certificate authority that signed the store's certificate")},
      {"timeout", integer_field("Seconds that the store may stay silent", "30")}};
  return {{declare_family("cloud", "resource", SandboxStrategy::kClone, "Storage in a cloud")},
          {declare("cloud.s3", "cloud", "A bucket in S3 or a compatible store", fields),
           s3::make_handler}};
}

}  // namespace agents::handlers
