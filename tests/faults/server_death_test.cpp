// These kill their servers, so CTest runs them beside servers of their own.

#include "base/text.hpp"
#include "faults/trial.hpp"

namespace agents::test {
namespace {

class ServerDeath : public Trial {
 protected:
  void tell_server(const std::string& verb) const {
    sh(shell_word(server_variable("AGENTS_TEST_DATABASE_SERVER")) + " " + verb + " " + type());
  }
};

TEST_P(ServerDeath, IsAnErrorThatLosesNothing) {
  int failures = 0;
  // A checkpoint orders no change.
  const Step::Kind kind = operation() == "checkpoint" ? Step::Kind::kSend : Step::Kind::kOrder;
  // After some steps the command no longer needs the server, so it goes on until two have mattered.
  for (const std::size_t last : choose_steps({kind}, SIZE_MAX)) {
    if (failures == 2 && !is_exhaustive()) break;
    const Finished finished = attempt([&](const std::string& command) {
      // Else PostgreSQL's own recovery would move each sequence on by 32.
      if (type() == "postgres") {
        sh("psql -X -h $AGENTS_TEST_PG_SOCKET -p $AGENTS_TEST_PG_PORT -U admin postgres -c "
           "CHECKPOINT");
      }
      std::size_t next = 0;
      Finished result = supervise(*this, command, [&](const Step&) {
        if (next++ == last) tell_server("kill");
        return 0;
      });
      if (next > last) tell_server("start");
      return result;
    });
    if (finished.status == 0) continue;
    ++failures;
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, AllOf(HasSubstr("error:"), HasSubstr("hint:")));
  }
  EXPECT_GT(failures, 0);
}

INSTANTIATE_TEST_SUITE_P(Faults, ServerDeath,
                         testing::Combine(testing::Values("mysql", "postgres"),
                                          testing::Values("checkpoint", "rollback_of_all",
                                                          "rollback_of_data", "write", "commit")),
                         name_of_case);

}  // namespace
}  // namespace agents::test
