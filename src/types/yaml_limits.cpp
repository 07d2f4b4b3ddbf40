#include "types/yaml_limits.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <utility>
#include <vector>

namespace agents::types {
namespace {

using YAML::anchor_t;
using YAML::Mark;

constexpr std::size_t kMaxBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxDepth = 64;

// Counts a byte for each node, and the bytes of each scalar.
class Gauge final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const Mark& mark) override {
    // At a stray comma the parser starts one empty document after another, for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "no value can start here");
    }
    sizes_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const Mark& mark, anchor_t anchor) override { sizes_[anchor] = add(mark, 1); }
  void OnScalar(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                const std::string& value) override {
    sizes_[anchor] = add(mark, 1 + value.size());
  }
  void OnAlias(const Mark& mark, anchor_t anchor) override {
    if (!sizes_.contains(anchor)) throw YAML::ParserException(mark, "an alias stands for itself");
    add(mark, sizes_[anchor]);
  }

  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    anchor_t anchor = 0;
    std::size_t total_before = 0;
  };

  std::size_t add(const Mark& mark, std::size_t size) {
    total_ += size;
    if (total_ <= kMaxBytes) return size;
    throw YAML::ParserException(
        mark, fmt::format("its aliases make it larger than {} MiB", kMaxBytes >> 20U));
  }

  void open(const Mark& mark, anchor_t anchor) {
    if (open_.size() == kMaxDepth) {
      throw YAML::ParserException(mark,
                                  fmt::format("it nests more than {} levels deep", kMaxDepth));
    }
    open_.push_back({anchor, total_});
    add(mark, 1);
  }

  void close() {
    sizes_[open_.back().anchor] = total_ - open_.back().total_before;
    open_.pop_back();
  }

  int document_start_ = -1;
  std::size_t total_ = 0;
  std::vector<Collection> open_;
  std::map<anchor_t, std::size_t> sizes_;  // Of the nodes that have ended.
};

}  // namespace

std::vector<YAML::Node> load_yaml_within_limits(const std::string& text) {
  if (text.size() > kMaxBytes) {
    throw YAML::ParserException(Mark::null_mark(),
                                fmt::format("it is larger than {} MiB", kMaxBytes >> 20U));
  }
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Gauge gauge;
  while (parser.HandleNextDocument(gauge)) {
  }
  std::vector<YAML::Node> documents = YAML::LoadAll(text);
  while (!documents.empty() && documents.back().IsNull()) documents.pop_back();
  return documents;
}

}  // namespace agents::types
