#pragma once

#include <map>
#include <set>
#include <vector>

#include "agents/repairable.hpp"
#include "engines/sqlite/checkpoint/file_format.hpp"
#include "store/blob.hpp"

namespace agents::engines::sqlite {

// Finds the b-trees that the lost pages of images belong to. A chunk that several images share is
// read once.
class LostPages {
 public:
  LostPages(DamageTest is_damaged, const Job& job)
      : is_damaged_(std::move(is_damaged)), job_(job) {}

  // Those of `roots` whose trees have lost a page.
  Result<std::set<PageNumber>> trace(const store::Blob& image, const Header& header,
                                     const std::vector<PageNumber>& roots);

 private:
  // Where a page leads, if it is one of a b-tree, and if it continues a long row.
  struct Links {
    std::vector<PageNumber> children;
    std::vector<PageNumber> overflows;
    PageNumber next = 0;
  };

  struct Walk {
    const store::Blob& image;
    const Header& header;
    std::set<PageNumber> lost;
    std::set<PageNumber> unclaimed;  // Those of them that no tree has led to yet.

    // Whether the page is lost.
    bool claim(PageNumber page) {
      unclaimed.erase(page);
      return lost.contains(page);
    }
  };

  Result<const Links*> links_of(PageNumber page, const Walk& walk);
  Result<bool> walk_tree(PageNumber root, Walk& walk, std::vector<PageNumber>& pages);
  Result<bool> walk_long_rows(const std::vector<PageNumber>& pages, Walk& walk);

  DamageTest is_damaged_;
  Job job_;
  // By chunk, and the sizes of a page and of its usable part.
  std::map<std::tuple<Digest, std::size_t, std::size_t>, std::vector<Links>> chunks_;
};

}  // namespace agents::engines::sqlite
