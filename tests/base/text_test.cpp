#include "base/text.hpp"

#include <atomic>
#include <cmath>

#include "base/codec.hpp"
#include "base/json_writer.hpp"
#include "base/parallel.hpp"
#include "base/redaction.hpp"
#include "base/unicode.hpp"
#include "support/matchers.hpp"

namespace agents::test {
namespace {

using namespace std::string_literals;

TEST(Masking, HidesASecretInEveryFormOfConnectionString) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"postgres://ann:secret@db:5432/shop", "postgres://ann:***@db:5432/shop"},
      {"postgres://ann:a@b#c/d%e?@db/shop", "postgres://ann:***@db/shop"},
      {"ann:secret@db/shop", "ann:***@db/shop"},
      {"mysql://db/shop?password=se&cret&ssl=1", "mysql://db/shop?password=***&ssl=1"},
      {"mysql://db:3306/shop?password=a@b", "mysql://db:***"},
      {"host=db password=secret user=ann", "host=db password=*** user=ann"},
      {"host=db password = 'a b=c\\' d=e' user=ann", "host=db password = *** user=ann"},
      {"Driver=x;PWD=a b=c;Uid=ann", "Driver=x;PWD=***;Uid=ann"},
      {"Driver=x;Pwd={a;b=}}c;d=e};Uid=ann", "Driver=x;Pwd=***;Uid=ann"},
      {"sslpassword=x", "sslpassword=***"},
      {"postgres://ann@db:5432/shop", "postgres://ann@db:5432/shop"},
      {"/data/shop.db", "/data/shop.db"}};
  for (const auto& [given, masked] : cases) EXPECT_EQ(mask_database_url(given), masked);
}

TEST(Masking, HidesKnownSecretsInAnError) {
  const Error error =
      redacted({.message = "abc", .cause = "xabcdefx", .hint = "none"}, {"abc", "abcdef", ""});
  EXPECT_EQ(describe(error), "internal: *** | x***x | none");
}

TEST(Unicode, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("a\x1b[2J\n\t\xff\xc2\x9b\u202e\u202c é"),
            "a\\x1b[2J\\n\\t\\xff\\u009b\\u202e\\u202c é");
  EXPECT_EQ(printable("a\n\tb\r", Layout::kKeepLinesAndTabs), "a\n\tb\\r");
  EXPECT_EQ(display_width("é日本"), 5);
  EXPECT_EQ(shorten("日本語です", 6), "日本…");
}

TEST(Unicode, DecodesTextAsEditorsSaveIt) {
  EXPECT_EQ(must(decode_text("\xef\xbb\xbfok")), "ok");
  EXPECT_EQ(must(decode_text("\xff\xfeo\0\xe9\0"s)), "oé");
  EXPECT_EQ(must(decode_text("\xfe\xff\0o\0\xe9"s)), "oé");
  EXPECT_THAT(decode_text("o\0k\0"s), fails_with(kInvalidArgument, "without a byte-order mark"));
  EXPECT_THAT(decode_text("one\ncaf\xe9"),
              fails_with(kInvalidArgument, "line 2 holds the byte \\xe9"));
  EXPECT_THAT(decode_text("\xff\xfeo"s), fails_with(kInvalidArgument, "UTF-16"));
}

TEST(Text, SuggestsOnlyNearWords) {
  EXPECT_EQ(did_you_mean("rollbakc", {"rollback", "log"}), "did you mean 'rollback'?");
  EXPECT_EQ(did_you_mean("xyz", {"rollback", "log"}, "no idea"), "no idea");
}

TEST(Text, FormatsForPeopleAndShells) {
  EXPECT_EQ(count_of(1234567, "row"), "1,234,567 rows");
  EXPECT_EQ(human_size(999'999), "1.0 MB");
  EXPECT_EQ(shell_word("it's $x"), R"('it'\''s $x')");
}

TEST(Json, KeepsEveryDigitAndTellsSpecialValuesFromNull) {
  const Row row = {Null{},
                   std::int64_t{9007199254740991},
                   std::int64_t{-9007199254740992},
                   0.1234567890123,
                   2.0,
                   std::nan(""),
                   -HUGE_VAL,
                   Bytes{"\0\xff"s},
                   "\xc3\x28"s,
                   "\"\x1b\xc2\x9b"s};
  JsonWriter json;
  json.array(row, [](JsonWriter& out, const Value& value) { out.cell(value); });
  EXPECT_EQ(json.take(), R"([null,9007199254740991,"-9007199254740992",0.1234567890123,2.0,"NaN",)"
                         R"("-Infinity","0x00ff","0xc328","\"\u001b\u009b"])");
}

TEST(Codec, RejectsEveryTruncation) {
  const std::string bytes = Encoder().number(UINT64_MAX).texts({"a", "", "ccc"}).take();
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    Decoder in(std::string_view(bytes).substr(0, size));
    const bool right = in.number() == UINT64_MAX && in.texts().size() == 3;
    EXPECT_EQ(right && in.finish("record").has_value(), size == bytes.size());
  }
}

TEST(ParallelFor, RunsNestedLoopsOnceAndReportsAFailure) {
  std::atomic<std::size_t> sum = 0;
  must(parallel_for(50, [&](std::size_t i) {
    return parallel_for(100, [&](std::size_t j) {
      sum += (i * 100) + j;
      return Result<void>();
    });
  }));
  EXPECT_EQ(sum, 4999 * 5000 / 2);
  const auto throws_once = [](std::size_t i) {
    return i == 7 ? throw std::runtime_error("seven") : Result<void>();
  };
  EXPECT_THAT(parallel_for(100, throws_once), fails_with(kInternal, "seven"));
}

}  // namespace
}  // namespace agents::test
