#include "workspace/checkpoints/news.hpp"

#include <algorithm>

#include "base/findings.hpp"
#include "workspace/doctor.hpp"

namespace agents::workspace {
namespace {

using Lines = std::vector<std::string>;

void add_gaps(const catalog::Member& member, const Lines& known, Lines& lines) {
  for (const std::string& gap : member.manifest.not_covered) {
    if (std::ranges::count(known, gap) == 0) lines.push_back(member.name + ": " + gap);
  }
}

// A failure to find out more is no reason to give up the checkpoint.
Lines first_news(const UnitOfWork& unit, const BoundResource& resource,
                 const catalog::Member& member, const Context& context) {
  Lines lines;
  Lines known;
  for (const Finding& finding :
       findings_of(unit, resource, member.scope, context).value_or(std::vector<Finding>())) {
    lines.push_back(as_warning(member.name, finding));
    known.push_back(finding.problem);
  }
  add_gaps(member, known, lines);
  return lines;
}

}  // namespace

// Not against the baseline, which may come from a capture that has told nobody.
Result<Lines> new_gaps_in(const UnitOfWork& unit, const catalog::Member& member) {
  Lines lines;
  if (member.manifest.not_covered.empty()) return lines;
  const auto latest = TRY(unit.catalog().latest_checkpoint(member.resource_id, false));
  add_gaps(member, latest ? latest->member(member.resource_id)->manifest.not_covered : Lines(),
           lines);
  return lines;
}

Result<Lines> news_of(const UnitOfWork& unit, std::span<const BoundResource> set,
                      const catalog::Checkpoint& checkpoint, const Context& context) {
  Lines lines;
  for (const BoundResource& resource : set) {
    const catalog::Member& member = *checkpoint.member(resource.record.id);
    const bool is_first = !TRY(unit.catalog().latest_checkpoint(member.resource_id, false));
    std::ranges::move(
        is_first ? first_news(unit, resource, member, context) : TRY(new_gaps_in(unit, member)),
        std::back_inserter(lines));
  }
  TRY(context.check());
  return lines;
}

}  // namespace agents::workspace
