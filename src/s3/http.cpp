#include "s3/http.hpp"

#include <curl/curl.h>
#include <sys/socket.h>

#include <array>
#include <utility>

#include "base/errors.hpp"
#include "base/os/shared_library.hpp"
#include "base/text.hpp"

namespace agents::s3 {
namespace {

// Far more than a page of a listing or a range of an object takes.
constexpr std::size_t kMaxBodySize = std::size_t{64} << 20U;

struct Curl : SharedLibrary {
  Curl() : SharedLibrary("libcurl.so.4", "curl_") {}

  decltype(&curl_global_init) global_init = find("global_init");
  decltype(&curl_easy_init) init = find("easy_init");
  decltype(&curl_easy_reset) reset = find("easy_reset");
  decltype(&curl_easy_setopt) set = find("easy_setopt");
  decltype(&curl_easy_perform) perform = find("easy_perform");
  decltype(&curl_easy_getinfo) get = find("easy_getinfo");
  decltype(&curl_easy_strerror) explain = find("easy_strerror");
  decltype(&curl_easy_cleanup) cleanup = find("easy_cleanup");
  decltype(&curl_slist_append) append = find("slist_append");
  decltype(&curl_slist_free_all) free_list = find("slist_free_all");
};

Result<Curl> load_curl() {
  Curl api;
  TRY(api.check("libcurl", "libcurl4"));
  const CURLcode started = api.global_init(CURL_GLOBAL_DEFAULT);
  if (started == CURLE_OK) return api;
  return fail(ErrorCode::kInternal, "libcurl does not start", api.explain(started));
}

const Result<Curl>& curl() {
  static const Result<Curl> kCurl = load_curl();
  return kCurl;
}

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* target) noexcept {
  Headers& headers = static_cast<Response*>(target)->headers;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    headers.clear();  // Those so far were of an interim answer.
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    const auto [header, is_new] = headers.try_emplace(to_lower(line.substr(0, colon)));
    header->second.append(is_new ? "" : ",").append(trim(line.substr(colon + 1)));
  }
  return size;
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* target) noexcept {
  auto& [status, headers, body] = *static_cast<Response*>(target);
  if (body.empty()) {
    const auto announced =
        static_cast<std::size_t>(parse_integer(value_of(headers, "content-length")).value_or(0));
    if (announced <= kMaxBodySize) body.reserve(announced);
  }
  if (body.size() + size > kMaxBodySize) return 0;
  body.append(data, size);
  return size;
}

// Ends a transfer that is cancelled or falls silent. libcurl's own limit is on the speed, and would
// also end one that the store keeps alive with a space now and then, as it joins an upload's parts.
class Vigil {
 public:
  Vigil(const Context& context, std::chrono::seconds patience)
      : context_(context), patience_(patience) {}

  static int on_progress(void* self, curl_off_t /*to_receive*/, curl_off_t received,
                         curl_off_t /*to_send*/, curl_off_t sent) noexcept {
    return static_cast<Vigil*>(self)->may_go_on(received + sent) ? 0 : 1;
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool may_go_on(curl_off_t moved) {
    if (std::exchange(moved_, moved) != moved) last_heard_ = Clock::now();
    return !context_.stop_token().stop_requested() && Clock::now() - last_heard_ <= patience_;
  }

  const Context& context_;
  std::chrono::seconds patience_;
  curl_off_t moved_ = 0;
  Clock::time_point last_heard_ = Clock::now();
};

// So that no other program inherits it.
curl_socket_t open_socket(void* /*unused*/, curlsocktype, curl_sockaddr* address) noexcept {
  return ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

using HeaderList = std::unique_ptr<curl_slist, decltype(Curl::free_list)>;

Result<HeaderList> list_of(const Headers& headers) {
  std::vector<std::string> lines;
  if (!headers.contains("content-type")) lines.emplace_back("content-type:");  // Not curl's own.
  for (const auto& [name, value] : headers) {
    lines.emplace_back(name).append(value.empty() ? ";" : ": ").append(value);
  }
  HeaderList list(nullptr, curl()->free_list);
  for (const std::string& line : lines) {
    curl_slist* head = curl()->append(list.get(), line.c_str());
    if (head == nullptr) return os_failure(ENOMEM, "cannot make a request");
    if (!list) list.reset(head);
  }
  return list;
}

void apply_options(CURL* handle, const HttpOptions& options) {
  const auto set = curl()->set;
  set(handle, CURLOPT_NOSIGNAL, 1L);
  set(handle, CURLOPT_PATH_AS_IS, 1L);
  set(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(handle, CURLOPT_USERAGENT, "agents");
  set(handle, CURLOPT_BUFFERSIZE, 256L << 10U);
  set(handle, CURLOPT_UPLOAD_BUFFERSIZE, 256L << 10U);
  set(handle, CURLOPT_CONNECTTIMEOUT, long{options.timeout.count()});
  set(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
  if (options.direct) set(handle, CURLOPT_PROXY, "");
  if (options.ca_file.empty()) return;
  set(handle, CURLOPT_CAINFO, options.ca_file.c_str());
  set(handle, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

Failure failure_of(CURLcode code, std::string cause) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return fail(ErrorCode::kPermissionDenied, "the store's certificate cannot be verified",
                  std::move(cause),
                  on_command_line("check --endpoint, or name the authority with --ssl-ca"));
    case CURLE_WRITE_ERROR:
      return fail(ErrorCode::kUnsupported, "the store's answer is too long",
                  "it does not seem to serve ranges", on_command_line("check --endpoint"));
    case CURLE_ABORTED_BY_CALLBACK: cause = "it has been silent for too long"; [[fallthrough]];
    case CURLE_OPERATION_TIMEDOUT:
      return fail(ErrorCode::kTimeout, "the store does not answer", std::move(cause),
                  next_step(Action::kStartServer, "try again") +
                      on_command_line("or raise the resource's --timeout"));
    default:
      return fail(ErrorCode::kIo, "the store cannot be reached", std::move(cause),
                  next_step(Action::kStartServer, "check that it is up") +
                      on_command_line("check --endpoint and the network"));
  }
}

}  // namespace

std::string value_of(const Headers& headers, std::string_view name) {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Result<Http::Connection> Http::take_connection() {
  if (!curl()) return Failure(curl().error());
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(curl()->init(), curl()->cleanup);
  Connection connection = std::move(idle_.back());
  idle_.pop_back();
  if (!connection) return os_failure(ENOMEM, "cannot make a request");
  return connection;
}

Result<Response> Http::send(const std::string& method, const std::string& url,
                            const Headers& headers, std::string_view body, const Context& context) {
  TRY(context.check());
  Connection connection = TRY(take_connection());
  const HeaderList list = TRY(list_of(headers));
  CURL* handle = connection.get();
  const auto set = curl()->set;
  Response response;
  Vigil vigil(context, options_.timeout);
  std::array<char, CURL_ERROR_SIZE> problem{};

  apply_options(handle, options_);
  set(handle, CURLOPT_URL, url.c_str());
  set(handle, CURLOPT_CUSTOMREQUEST, method.c_str());
  set(handle, CURLOPT_HTTPHEADER, list.get());
  if (method == "HEAD") set(handle, CURLOPT_NOBODY, 1L);
  if (method == "PUT" || method == "POST") {
    set(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given above.
    set(handle, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  }
  set(handle, CURLOPT_HEADERFUNCTION, on_header);
  set(handle, CURLOPT_HEADERDATA, &response);
  set(handle, CURLOPT_WRITEFUNCTION, on_body);
  set(handle, CURLOPT_WRITEDATA, &response);
  set(handle, CURLOPT_XFERINFOFUNCTION, Vigil::on_progress);
  set(handle, CURLOPT_XFERINFODATA, &vigil);
  set(handle, CURLOPT_NOPROGRESS, 0L);
  set(handle, CURLOPT_ERRORBUFFER, problem.data());

  const CURLcode outcome = curl()->perform(handle);
  curl()->get(handle, CURLINFO_RESPONSE_CODE, &response.status);
  curl()->reset(handle);
  if (outcome != CURLE_OK) {
    TRY(context.check());
    return failure_of(outcome, problem[0] != '\0' ? problem.data() : curl()->explain(outcome));
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(connection));
  return response;
}

}  // namespace agents::s3
