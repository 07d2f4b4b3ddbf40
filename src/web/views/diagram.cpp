#include "web/views/diagram.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::web {
namespace {

using output::html::Html;
using output::html::markup;

constexpr int kBoxWidth = 232;
constexpr int kBoxHeading = 34;
constexpr int kBoxLine = 22;
constexpr int kBoxPadding = 6;
constexpr int kLaneWidth = kBoxWidth + 72;
constexpr int kBoxGap = 28;
constexpr int kPictureMargin = 24;
constexpr std::size_t kFewestLanes = 3;
constexpr std::size_t kColumnsInABox = 10;  // More if they are keys.

struct Box {
  const DiagramTable* table = nullptr;
  std::vector<const ColumnInfo*> columns;
  std::vector<Box*> parents;
  bool is_linked = false;
  std::optional<std::size_t> lane;
  int x = 0;
  int y = 0;

  const TableInfo& info() const { return table->info; }
  int top_of_line(std::size_t line) const {
    const int remark = table->change.empty() ? 0 : kBoxLine;
    return y + kBoxHeading + remark + kBoxPadding + (static_cast<int>(line) * kBoxLine);
  }
  bool is_cut() const { return columns.size() < info().columns.size(); }
  int bottom() const {
    if (columns.empty()) return top_of_line(0) - kBoxPadding;
    return top_of_line(columns.size() + (is_cut() ? 1 : 0)) + kBoxPadding;
  }
  // Where an arrow meets the first of those columns, or else the heading.
  int height_of(const std::vector<std::string>& names) const {
    for (std::size_t i = 0; i < columns.size() && !names.empty(); ++i) {
      if (columns[i]->name == names.front()) return top_of_line(i) + (kBoxLine / 2);
    }
    return y + (kBoxHeading / 2);
  }
};

bool is_foreign_key(const TableInfo& table, const ColumnInfo& column) {
  return std::ranges::any_of(table.foreign_keys, [&](const ForeignKeyInfo& key) {
    return std::ranges::count(key.columns, column.name) > 0;
  });
}

// One to the right of its parents. A circle of keys is cut where it closes.
std::size_t lane_of(Box& box) {
  if (box.lane) return *box.lane;
  box.lane = 0;
  std::size_t lane = 0;
  for (Box* parent : box.parents) lane = std::max(lane, lane_of(*parent) + 1);
  box.lane = lane;
  return lane;
}

Html drawn_text(std::string_view style, int x, int y, std::string_view text, std::size_t width) {
  return markup("<text class='{}' x={} y={}>{}</text>", style, std::to_string(x), std::to_string(y),
                shorten(printable(text), width));
}

Html drawn_rectangle(std::string_view style, const Box& box, int height) {
  return Html::unescaped(fmt::format("<rect class={} x={} y={} width={} height={} rx='8'/>", style,
                                     box.x, box.y, kBoxWidth, height));
}

Html render_box(const Box& box) {
  const DiagramTable& table = *box.table;
  const int left = box.x + 12;
  const int right = box.x + kBoxWidth - 12;
  const int heading = box.top_of_line(0) - kBoxPadding - box.y;
  Html html = drawn_rectangle("body", box, box.bottom() - box.y) +
              drawn_rectangle("head", box, heading) +
              drawn_rectangle("edge", box, box.bottom() - box.y) +
              drawn_text("table", left, box.y + 22, box.info().name, 22);
  if (box.info().type == "view") html += drawn_text("kind", right, box.y + 22, "view", 4);
  if (!table.change.empty()) html += drawn_text("change", left, box.y + 44, table.change, 36);
  std::size_t line = 0;
  for (const ColumnInfo* column : box.columns) {
    const int y = box.top_of_line(line++) + 15;
    html += drawn_text(column->primary_key ? "key" : "column", left, y, column->name, 17) +
            drawn_text("kind", right, y, to_lower(column->type), 11);
  }
  if (box.is_cut()) {
    const std::string rest = count_of(box.info().columns.size() - line, "more column");
    html += drawn_text("kind", right, box.top_of_line(line) + 15, rest, 24);
  }
  std::string label = box.info().name + (table.change.empty() ? "" : ": " + table.change);
  for (const Box* parent : box.parents) label += "; refers to " + parent->info().name;
  return markup("<a class='box {}' href=\"{}\"><title>{}</title>{}</a>\n",
                table.change.empty() ? "plain" : to_string(table.kind), table.href,
                printable(label), html);
}

// The height nearest to `y` at which an arrow can cross the lane at `x`.
int passage(const std::vector<Box>& boxes, int x, int y) {
  for (const Box& box : boxes) {
    const int above = box.y - (kBoxGap / 2);
    const int below = box.bottom() + (kBoxGap / 2);
    if (box.x == x && y > above && y < below) return y - above < below - y ? above : below;
  }
  return y;
}

Html render_arrow(const std::vector<Box>& boxes, const Box& child, const Box& parent,
                  const ForeignKeyInfo& key) {
  constexpr int kBend = 40;
  const int end_y = parent.height_of(key.referenced_columns.empty() ? parent.info().primary_key
                                                                    : key.referenced_columns);
  const bool goes_left = parent.x < child.x;
  int x = goes_left ? child.x : child.x + kBoxWidth;
  int y = child.height_of(key.columns);
  std::string path = fmt::format("M{} {}", x, y);
  const auto curve_to = [&](int next_x, int next_y) {
    path += fmt::format("C{0} {1} {2} {4} {3} {4}", x + (goes_left ? -kBend : kBend), y,
                        next_x + kBend, next_x, next_y);
    y = next_y;
  };
  for (int lane = child.x - kLaneWidth; lane > parent.x; lane -= kLaneWidth) {
    curve_to(lane + kBoxWidth, passage(boxes, lane, (y + end_y) / 2));
    x = lane;
    path += fmt::format("H{}", x);
  }
  curve_to(parent.x + kBoxWidth + 1, end_y);
  return markup("<path class=arrow d='{}m6 -4-6 4 6 4'/>\n", path);
}

class Diagram {
 public:
  explicit Diagram(const std::vector<DiagramTable>& tables) : boxes_(tables.size()) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
      Box& box = boxes_[i];
      box.table = &tables[i];
      by_name_.emplace(box.info().name, &box);
      for (const ColumnInfo& column : box.info().columns) {
        const bool is_key = column.primary_key || is_foreign_key(box.info(), column);
        if (is_key || box.columns.size() < kColumnsInABox) box.columns.push_back(&column);
      }
    }
    for (Box& box : boxes_) link_to_parents(box);
    place_linked();
    place_others();
  }

  Html render() const {
    Html arrows;
    Html boxes;
    int width = 0;
    for (const Box& box : boxes_) {
      boxes += render_box(box);
      width = std::max(width, box.x + kBoxWidth + (2 * kPictureMargin));
      for (const ForeignKeyInfo& key : box.info().foreign_keys) {
        if (const Box* parent = parent_of(key)) arrows += render_arrow(boxes_, box, *parent, key);
      }
    }
    return markup(
        "<svg class=diagram width={} height={} role=group aria-label=Diagram>\n{}{}</svg>",
        std::to_string(width), std::to_string(std::ranges::max(free_)), arrows, boxes);
  }

 private:
  // SQLite keeps the name as the key's definition has spelled it.
  Box* parent_of(const ForeignKeyInfo& key) const {
    if (const auto exact = by_name_.find(key.referenced_table); exact != by_name_.end()) {
      return exact->second;
    }
    const auto alike = std::ranges::find_if(by_name_, [&](const auto& entry) {
      return equals_ignoring_case(entry.first, key.referenced_table);
    });
    return alike == by_name_.end() ? nullptr : alike->second;
  }

  void link_to_parents(Box& box) const {
    for (const ForeignKeyInfo& key : box.info().foreign_keys) {
      Box* parent = parent_of(key);
      if (parent == nullptr || parent == &box) continue;
      box.parents.push_back(parent);
      box.is_linked = parent->is_linked = true;
    }
  }

  void place(Box& box, std::size_t lane) {
    if (lane >= free_.size()) free_.resize(lane + 1, kPictureMargin);
    box.x = kPictureMargin + (static_cast<int>(lane) * kLaneWidth);
    box.y = free_[lane];
    free_[lane] = box.bottom() + kBoxGap;
  }

  // In each lane they follow the order of their parents, so that few arrows cross.
  void place_linked() {
    std::map<std::size_t, std::vector<Box*>> lanes;
    for (Box& box : boxes_) {
      if (box.is_linked) lanes[lane_of(box)].push_back(&box);
    }
    for (auto& [lane, members] : lanes) {
      std::ranges::stable_sort(members, {}, [](const Box* box) {
        int sum = 0;
        for (const Box* parent : box->parents) sum += parent->y;
        return box->parents.empty() ? 0 : sum / static_cast<int>(box->parents.size());
      });
      for (Box* box : members) place(*box, lane);
    }
  }

  // They start below all arrows.
  void place_others() {
    std::ranges::fill(free_, std::ranges::max(free_));
    for (Box& box : boxes_) {
      if (box.is_linked) continue;
      place(box, static_cast<std::size_t>(std::ranges::min_element(free_) - free_.begin()));
    }
  }

  std::vector<Box> boxes_;
  std::map<std::string, Box*> by_name_;
  std::vector<int> free_ = std::vector<int>(kFewestLanes, kPictureMargin);  // In each lane.
};

}  // namespace

Html render_diagram(const std::vector<DiagramTable>& tables) {
  return Diagram(tables).render();
}

}  // namespace agents::web
