#pragma once

#include <string>

#include "hooks/event.hpp"

namespace agents::hooks {

// How a hook ends.
struct Reply {
  std::string out;
  std::string err;
  int status = 0;
};

// Something to say, or whether it can be said, to each of the two who listen.
template <class T>
struct ToEach {
  T model{};
  T person{};
};

// Whom the reply to this event can reach. `for_model` is whether there is something for the model,
// since some replies have room for only one of the two.
[[nodiscard]] ToEach<bool> listeners_of(const Event& event, bool for_model);

// Lets the client go on. At a stop, words for the model give it another turn.
[[nodiscard]] Reply reply_with(const Event& event, const ToEach<std::string>& words = {});
// Keeps the tool from running, and shows the model the reason.
[[nodiscard]] Reply refusal(Client client, const std::string& reason);

}  // namespace agents::hooks
