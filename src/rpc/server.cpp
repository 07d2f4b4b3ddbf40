#include "rpc/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "base/errors.hpp"
#include "rpc/questions.hpp"

namespace agents::rpc {
namespace {

// Reading pauses while the pending requests exceed either.
constexpr std::size_t kMaxPendingRequests = 4096;
constexpr std::size_t kMaxPendingBytes = 4 * LineChannel::kMaxLineBytes;
constexpr std::size_t kMaxWorkers = 512;

class Server {
 public:
  Server(LineChannel& channel, Service& service, const ServerOptions& options)
      : channel_(channel), service_(service), options_(options) {}

  Result<void> run(const std::stop_token& stop) {
    const std::stop_callback relay(stop, [this] { shutdown_.request_stop(); });
    const std::stop_callback end_input(shutdown_.get_token(), [this] { reading_.request_stop(); });
    const std::jthread lookout([this](const std::stop_token& finished) {
      if (channel_.await_hangup(finished)) shutdown_.request_stop();
    });
    const Result<void> received = receive_all();
    questions_.end_input();
    await_pending();
    workers_.clear();
    return received.and_then([this] { return sent_; });
  }

 private:
  struct Pending {
    Message request;
    std::size_t bytes = 0;
    std::stop_source cancellation;
  };
  // A request stays at the front of its queue while it runs, where cancel() finds it.
  using Queues = std::map<std::string, std::deque<Pending>>;

  Result<void> receive_all() {
    while (const auto line = TRY(channel_.receive(reading_.get_token()))) {
      if (!line->too_long) {
        dispatch(decode(line->text, options_.takes_unversioned), line->text.size());
        continue;
      }
      const std::string problem =
          fmt::format("Invalid request: a message may have {} MiB; send the data in smaller parts",
                      LineChannel::kMaxLineBytes >> 20U);
      send(service_.encode({}, fault(kInvalidRequest, problem)));
    }
    return {};
  }

  void dispatch(Message message, std::size_t bytes) {
    switch (message.kind) {
      case Message::Kind::kRequest:
        if (service_.is_slow(message)) {
          enqueue({.request = std::move(message), .bytes = bytes});
        } else {
          respond(message, shutdown_.get_token());
        }
        break;
      case Message::Kind::kNotification: cancel_request(service_.cancelled_by(message)); break;
      case Message::Kind::kMalformed:
        send(service_.encode(message, tl::unexpected(message.problem)));
        break;
      case Message::Kind::kResponse: questions_.take(message); break;
    }
  }

  void enqueue(Pending next) {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [this] {
      return pending_ < kMaxPendingRequests && pending_bytes_ < kMaxPendingBytes;
    });
    ++pending_;
    pending_bytes_ += next.bytes;
    const auto [queue, is_new] = queues_.try_emplace(service_.queue_of(next.request));
    queue->second.push_back(std::move(next));
    if (!is_new) return;
    ready_.push_back(queue);
    has_work_.notify_one();
    if (workers_.size() < std::min(queues_.size(), kMaxWorkers)) {
      workers_.emplace_back(std::bind_front(&Server::work, this));
    }
  }

  void cancel(const std::function<bool(const std::string& queue, const Message&)>& is_meant) {
    std::vector<std::stop_source> found;
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& [name, queue] : queues_) {
        for (const Pending& each : queue) {
          if (is_meant(name, each.request)) found.push_back(each.cancellation);
        }
      }
    }
    // Without the lock: a callback may have to reach a database server.
    std::ranges::for_each(found, [](std::stop_source& each) { each.request_stop(); });
  }

  void cancel_request(const Json& id) {
    if (id.is_absent()) return;
    const std::string wanted = id.dump();
    cancel([&](const auto& /*queue*/, const auto& request) { return request.id.dump() == wanted; });
  }

  void cancel_queue(const std::string& wanted) {
    cancel([&](const auto& queue, const auto& /*request*/) { return queue == wanted; });
  }

  void await_pending() {
    std::unique_lock lock(mutex_);
    while (pending_ > 0) {
      if (!options_.patience_at_end) {
        answered_.wait(lock);
      } else if (answered_.wait_for(lock, *options_.patience_at_end) == std::cv_status::timeout) {
        lock.unlock();
        cancel([](const auto& /*queue*/, const auto& /*request*/) { return true; });
        lock.lock();
      }
    }
  }

  void work(const std::stop_token& finished) {
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, finished, [this] { return !ready_.empty(); })) {
      const auto queue = ready_.front();
      ready_.pop_front();
      Pending& next = queue->second.front();
      lock.unlock();
      {
        const std::stop_callback relay(shutdown_.get_token(),
                                       [&] { next.cancellation.request_stop(); });
        respond(next.request, next.cancellation.get_token());
      }
      lock.lock();
      --pending_;
      pending_bytes_ -= next.bytes;
      queue->second.pop_front();
      if (queue->second.empty()) {
        queues_.erase(queue);
      } else {
        ready_.push_back(queue);
      }
      answered_.notify_one();
    }
  }

  void respond(const Message& request, const std::stop_token& stop) {
    const auto is_wanted = [&] { return options_.answers_cancelled || !stop.stop_requested(); };
    if (!is_wanted()) return;
    const auto notify = [&](std::string_view method, std::string_view params) {
      send(encode_notification(method, params));
    };
    const auto ask = [&](std::string_view method, std::string_view params,
                         std::chrono::milliseconds patience) {
      const std::int64_t id = questions_.open();
      send(encode_request(id, method, params));
      return Reply{id, questions_.await(id, patience, stop)};
    };
    Answer answer;
    try {
      answer = service_.answer({request, stop, notify, std::bind_front(&Server::cancel_queue, this),
                                [this] { reading_.request_stop(); }, ask});
    } catch (const std::exception& exception) {
      answer = fault(kInternalError, fmt::format("Internal error: {}", exception.what()));
    }
    if (is_wanted()) send(service_.encode(request, answer));
  }

  void send(std::string message) {
    Result<void> sent = channel_.send(std::move(message));
    if (!sent && shutdown_.request_stop()) sent_ = std::move(sent);
  }

  LineChannel& channel_;
  Service& service_;
  ServerOptions options_;
  std::stop_source shutdown_;
  std::stop_source reading_;
  Result<void> sent_;  // Written only by the thread whose failure began the shutdown.
  Questions questions_;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable answered_;
  Queues queues_;                       // None is empty.
  std::deque<Queues::iterator> ready_;  // Those whose first request waits for a worker.
  std::size_t pending_ = 0;
  std::size_t pending_bytes_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace

Result<void> serve(LineChannel& channel, Service& service, const std::stop_token& stop,
                   const ServerOptions& options) {
  return Server(channel, service, options).run(stop);
}

}  // namespace agents::rpc
