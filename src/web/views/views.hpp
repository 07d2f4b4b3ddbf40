#pragma once

#include "web/site.hpp"

// The views, each with the parameters of its URL. All that a view shows follows from those.
namespace agents::web {

// q, resource, table, path, session, and `before`: the step below which it starts.
Result<Page> timeline_page(const Visit& visit);
// Its list alone, which the browser asks for again and again.
Result<Html> followed_steps(const Visit& visit);

// These three also take the parameters of render_changes().
Result<Page> step_page(const Visit& visit);     // id
Result<Page> compare_page(const Visit& visit);  // from, to
Result<Page> sandbox_page(const Visit& visit);  // sandbox
Result<Page> sandboxes_page(const Visit& visit);

Result<Page> history_page(const Visit& visit);  // resource, and table with each key, or path
Result<Page> tables_page(const Visit& visit);   // resource, step
Result<Page> table_page(const Visit& visit);    // resource, table, at, page
Result<Page> status_page(const Visit& visit);

// Of the operation that the URL names; see operation.hpp.
Result<Page> preview_page(const Visit& visit);
// Carries it out, unless it would now do something else than its preview has shown. Gives the page
// that comes next.
Result<Url> confirm(const Visit& visit);

}  // namespace agents::web
