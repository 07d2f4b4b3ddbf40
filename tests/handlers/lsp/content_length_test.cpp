#include "rpc/content_length.hpp"

#include "support/matchers.hpp"

namespace agents::test {
namespace {

TEST(ContentLength, AMessageMayArriveInAnyPieces) {
  std::string received;
  std::vector<std::string> messages;
  for (const char c : rpc::framed("é\r\n\r\n") + "A: b\r\nCONTENT-LENGTH:2\r\n\r\n{}") {
    received += c;
    if (auto message = must(rpc::take_frame(received))) messages.push_back(*message);
  }
  EXPECT_THAT(messages, ElementsAre("é\r\n\r\n", "{}"));
  for (std::string bad : {std::string(5000, 'x'), {"A: b\r\n\r\n"}, {"Content-Length: -1\r\n"}}) {
    EXPECT_THAT(rpc::take_frame(bad), fails_with(kIo));
  }
}

}  // namespace
}  // namespace agents::test
