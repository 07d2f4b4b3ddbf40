// Apart from reach.cpp, so that a program which only judges statements links no libpq.

#include "base/errors.hpp"
#include "engines/postgres/sql/external_effects.hpp"

namespace agents::engines::postgres {

Result<Confinement> Confinement::to_database_of(Link& link) {
  Confinement confinement;
  confinement.database_ = link.database();
  for (Record& table :
       TRY(link.query("SELECT relname FROM pg_catalog.pg_class WHERE relkind = 'f'"))) {
    confinement.foreign_tables_.insert(std::move(table[0]));
  }
  return confinement;
}

}  // namespace agents::engines::postgres
