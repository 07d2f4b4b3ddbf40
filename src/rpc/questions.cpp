#include "rpc/questions.hpp"

namespace agents::rpc {

std::int64_t Questions::open() {
  const std::scoped_lock lock(mutex_);
  open_.try_emplace(++last_id_);
  return last_id_;
}

std::optional<Json> Questions::await(std::int64_t id, std::chrono::milliseconds patience,
                                     const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, patience, [&] { return open_.at(id) || input_ended_; });
  return open_.extract(id).mapped();
}

void Questions::take(const Message& response) {
  const std::scoped_lock lock(mutex_);
  const auto question = open_.find(response.id.integer().value_or(0));
  if (question == open_.end() || question->second) return;
  question->second = response.result;
  changed_.notify_all();
}

void Questions::end_input() {
  const std::scoped_lock lock(mutex_);
  input_ended_ = true;
  changed_.notify_all();
}

}  // namespace agents::rpc
