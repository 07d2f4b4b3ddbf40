#include "rows/merge/column_layout.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "rows/merge/column_pairing.hpp"

namespace agents::rows {
namespace {

constexpr char kKeyed = 'k';
constexpr char kInBag = 'b';

using Order = std::vector<std::size_t>;  // Indexes into the layout's columns.

// Gives the side's columns their entries, and returns these in the side's order.
Order enter_side(Role side, const TableShape& shape, const ColumnPairing& pairing,
                 std::vector<MergedColumn>& columns) {
  Order order;
  std::size_t place = 0;
  for (std::size_t i = 0; i < shape.columns.size(); ++i) {
    const ColumnShape& column = shape.columns[i];
    const auto is_added_too = [&](const MergedColumn& other) {
      return other.in.base == nullptr && other.in.ours != nullptr &&
             other.in.ours->name == column.name && other.in.ours->stored == column.stored;
    };
    const std::size_t at =
        pairing.origins[i].value_or(std::ranges::find_if(columns, is_added_too) - columns.begin());
    if (at == columns.size()) columns.emplace_back();
    columns[at].in[side] = &column;
    if (column.stored) columns[at].place[side] = place++;
    order.push_back(at);
  }
  return order;
}

// The order of the side that has changed it; what only the other has follows its neighbour there.
Order merged_order(const Three<Order>& orders, const std::vector<MergedColumn>& columns) {
  const bool theirs_leads = orders.theirs != orders.base;
  Order order = theirs_leads ? orders.theirs : orders.ours;
  for (const Order* other : {&orders.ours, &orders.theirs, &orders.base}) {
    for (auto each = other->begin(); each != other->end(); ++each) {
      if (std::ranges::count(order, *each) > 0) continue;
      const auto was_in_base = [&](std::size_t at) { return columns[at].in.base != nullptr; };
      if (std::none_of(each, other->end(), was_in_base)) {
        order.push_back(*each);
      } else {
        order.insert(
            each == other->begin() ? order.begin() : std::ranges::find(order, *(each - 1)) + 1,
            *each);
      }
    }
  }
  return order;
}

Order key_in(Role role, const TableShape& shape, const std::vector<MergedColumn>& columns) {
  Order key;
  for (const std::string& name : shape.key) {
    key.push_back(static_cast<std::size_t>(std::ranges::find_if(columns,
                                                                [&](const MergedColumn& column) {
                                                                  return column.has_field(role) &&
                                                                         column.in[role]->name ==
                                                                             name;
                                                                }) -
                                           columns.begin()));
  }
  return key;
}

bool is_in_all(const MergedColumn& column) {
  return std::ranges::all_of(kRoles, [&](Role role) { return column.has_field(role); });
}

bool has_whole_key(const ColumnLayout& layout, Role role, const Fields& fields) {
  return layout.key && !layout.key->empty() &&
         std::ranges::none_of(*layout.key, [&](std::size_t at) {
           return layout.columns[at].field(role, fields) == kNullField;
         });
}

}  // namespace

Result<ColumnLayout> ColumnLayout::of(TableSource& source) {
  std::vector<MergedColumn> columns;
  Three<Order> orders;
  const TableShape& base = source.shape(Role::kBase);
  ColumnPairing all_new;
  all_new.origins.resize(base.columns.size());
  orders.base = enter_side(Role::kBase, base, all_new, columns);
  for (const Role side : {Role::kOurs, Role::kTheirs}) {
    const ColumnPairing pairing = TRY(pair_columns(source, side));
    orders[side] = enter_side(side, source.shape(side), pairing, columns);
    if (side == Role::kOurs && pairing.doubtful) columns[*pairing.doubtful].may_be_renamed = true;
  }
  ColumnLayout layout;
  for (const std::size_t at : merged_order(orders, columns)) layout.columns.push_back(columns[at]);
  const auto key_of = [&](Role role) { return key_in(role, source.shape(role), layout.columns); };
  const Order key = key_of(Role::kBase);
  if (key == key_of(Role::kOurs) && key == key_of(Role::kTheirs) &&
      std::ranges::count(key, layout.columns.size()) == 0) {
    layout.key = key;
  }
  return layout;
}

std::string ColumnLayout::identity(Role role, const Fields& fields) const {
  std::string text;
  if (key && has_whole_key(*this, role, fields)) {
    text = kKeyed;
    // The length comes first, so that numbers are in their order.
    for (const std::size_t at : *key) {
      const std::string_view field = columns[at].field(role, fields);
      text.push_back(static_cast<char>(std::min<std::size_t>(field.size(), UINT8_MAX)));
      text.append(field).push_back('\t');
    }
    return text;
  }
  text = kInBag;
  for (const MergedColumn& column : columns) {
    if (is_in_all(column)) text.append(column.field(role, fields)).push_back('\t');
  }
  return text;
}

bool ColumnLayout::is_of_bag(std::string_view identity) {
  return identity.starts_with(kInBag);
}

std::vector<const MergedColumn*> ColumnLayout::columns_of_identity(Role role,
                                                                   const Fields& fields) const {
  std::vector<const MergedColumn*> parts;
  if (key && has_whole_key(*this, role, fields)) {
    for (const std::size_t at : *key) parts.push_back(&columns[at]);
    return parts;
  }
  for (const MergedColumn& column : columns) {
    if (is_in_all(column)) parts.push_back(&column);
  }
  return parts;
}

std::string ColumnLayout::shared_fields(Role role, Role other, const Fields& fields) const {
  std::string text;
  for (const MergedColumn& column : columns) {
    if (!column.has_field(role) || !column.has_field(other)) continue;
    text.append(column.field(role, fields)).push_back('\t');
  }
  return text;
}

bool ColumnLayout::lines_up(Role one, Role other) const {
  return std::ranges::all_of(columns, [&](const MergedColumn& column) {
    if (!column.has_field(one) || !column.has_field(other)) {
      return column.has_field(one) == column.has_field(other);
    }
    return column.place[one] == column.place[other];
  });
}

}  // namespace agents::rows
