#include "engines/mysql/merge/order.hpp"

#include <algorithm>

namespace agents::engines::mysql {
namespace {

std::vector<std::string> also_in(const std::vector<std::string>& other,
                                 std::vector<std::string> names) {
  std::erase_if(names, [&](const auto& name) { return std::ranges::count(other, name) == 0; });
  return names;
}

}  // namespace

std::vector<std::string> merged_order(const Three<std::vector<std::string>>& orders) {
  const bool theirs_leads =
      also_in(orders.base, orders.theirs) != also_in(orders.theirs, orders.base);
  std::vector<std::string> order = theirs_leads ? orders.theirs : orders.ours;
  auto place = order.begin();
  for (const std::string& name : theirs_leads ? orders.ours : orders.theirs) {
    const auto found = std::ranges::find(order, name);
    place = (found == order.end() ? order.insert(place, name) : found) + 1;
  }
  return order;
}

}  // namespace agents::engines::mysql
