// A scripted language server that misbehaves.

#include <fmt/core.h>

#include <thread>

#include "handlers/lsp/project.hpp"

namespace agents::test {
namespace {

class FakeServer : public Lsp {
 protected:
  void SetUp() override {
    save("a.txt", "old 😀 old\n");
    save("b.txt", "old\n");
  }

  // `script` is the members of the object that fake_server.py describes.
  void serve(std::string_view script, FieldValues fields = {}) {
    fields["command"] = {
        fmt::format("/usr/bin/python3 {} {}",
                    shell_word(source_folder() + "/tests/handlers/lsp/fake_server.py"),
                    shell_word(fmt::format("{{{}}}", script)))};
    enrol("lsp", std::move(fields));
  }

  static std::string edit(int line, int from, int to, std::string_view text = "new") {
    return fmt::format(R"({{"range":{{"start":{{"line":{0},"character":{1}}},)"
                       R"("end":{{"line":{0},"character":{2}}}}},"newText":"{3}"}})",
                       line, from, to, text);
  }

  Result<WriteResult> rename_by(std::string_view workspace_edit) {
    serve(fmt::format(R"("textDocument/rename":{})", workspace_edit));
    return it().write("a.txt#1:1", "new");
  }
};

TEST_F(FakeServer, IsInitializedAndShutDownInOrder) {
  serve(fmt::format(R"("log":"{}")", path("log").native()), {{"confine", {"false"}}});
  sh("agents resource ls test/it; agents checkpoint test; test ! -e log");
  sh("agents resource ls test/it a.txt");
  EXPECT_EQ(get("log"),
            "initialize\ninitialized\ntextDocument/didOpen\ntextDocument/documentSymbol\n"
            "shutdown\nexit\n");
}

TEST_F(FakeServer, AFailureEndsWithItsLastLines) {
  const auto test_with = [&](std::string_view code, std::string timeout = "60") {
    serve(fmt::format(R"("before":{{"initialize":"print('my last words', file=sys.stderr); {}"}})",
                      code),
          {{"timeout", {std::move(timeout)}}});
    return it().test();
  };
  EXPECT_THAT(test_with("sys.exit(3)"),
              AllOf(fails_with(kIo, "status 3"), fails_with(kIo, "my last words")));
  for (const char* code : {R"(put('Welcome!\\n'))", R"(put('Content-Length: 1\\r\\n\\r\\n{'))",
                           R"(put('Content-Length: 99999999999\\r\\n\\r\\n'))"}) {
    EXPECT_THAT(test_with(code), AllOf(fails_with(kEngine, "broke the protocol"),
                                       fails_with(kEngine, "last words")));
  }
  EXPECT_THAT(test_with("[send(method='chatter') for _ in iter(int, 1)]", "1"),
              fails_with(kTimeout, "no answer to initialize in 1 second"));
  EXPECT_THAT(survivors(), IsEmpty());

  enrol("lsp", {{"command", {"sh -c 'echo stuck >&2; exec sleep 600'"}}, {"timeout", {"5"}}});
  EXPECT_THAT(it().read("a.txt"), fails_with(kTimeout, "were: stuck"));
  EXPECT_THAT(survivors(), IsEmpty());
  enrol("lsp", {{"command", {"no-such-server"}}});
  EXPECT_THAT(it().read("a.txt"), fails_with(kNotFound, "install the language server"));
  EXPECT_EQ(read("a.txt#"), load("a.txt"));
}

TEST_F(FakeServer, OneThatHangsIsCancelledOrKilled) {
  serve(R"json("before":{"shutdown":"import time; time.sleep(600)",
      "textDocument/rename":"open('../asked', 'w'); import time; time.sleep(600)"})json",
        {{"confine", {"false"}}});
  must(it().test());
  restart();
  EXPECT_THAT(survivors(), IsEmpty());

  std::stop_source stop;
  const std::jthread user([&](const std::stop_token& over) {
    while (!exists("asked") && !over.stop_requested()) std::this_thread::yield();
    stop.request_stop();
  });
  EXPECT_THAT(it().write("a.txt#1:1", "new", {}, stop.get_token()), fails_with(kCancelled));
  EXPECT_THAT(survivors(), IsEmpty());
}

TEST_F(FakeServer, ItsRequestsAreAnsweredAndItCannotWriteInTheRoot) {
  serve(
      R"json("initialize":{"capabilities":{"diagnosticProvider":{}}},
      "before":{"textDocument/diagnostic":
        "send(id=1, method='workspace/configuration', params={'items': [{}]}); a = receive();)json"
      R"json(send(id='x', method='workspace/applyEdit'); b = receive(); send(id=999, result=0);)json"
      R"json(status = os.system('mkdir .cache || echo >a.txt || rm b.txt || touch ../c');)json"
      R"json(script[method] = {'items': [{'message': str([a['result'], b['result'], status])}]}")json"
      "}");
  const std::string before = contents();
  EXPECT_THAT(read("a.txt"), HasSubstr("a.txt:1:1: error: [[None], {'applied': False}, 256]"));
  EXPECT_EQ(contents(), before);
}

TEST_F(FakeServer, EitherShapeOfEditCountsInUtf16) {
  const std::string edits = fmt::format("[{},{}]", edit(0, 7, 10), edit(0, 0, 3));
  must(rename_by(fmt::format(R"({{"changes":{{"ROOT/a.txt":{}}}}})", edits)));
  EXPECT_EQ(load("a.txt"), "new 😀 new\n");
  must(workspace().undo("test"));
  must(rename_by(fmt::format(
      R"({{"documentChanges":[{{"textDocument":{{"uri":"ROOT/a.txt","version":null}},"edits":{}}}]}})",
      edits)));
  EXPECT_EQ(load("a.txt"), "new 😀 new\n");
}

TEST_F(FakeServer, OneBadPartRefusesTheWholeRename) {
  put("outside.txt", "old\n");
  in_root("ln -s ../outside.txt link.txt; ln -s a.txt alias.txt");
  const std::string before = contents();
  const std::string good = edit(0, 0, 3);
  const auto change = [](std::string_view uri, std::string_view edits,
                         std::string_view version = "null") {
    return fmt::format(R"({{"textDocument":{{"uri":"{}","version":{}}},"edits":[{}]}})", uri,
                       version, edits);
  };
  const std::vector<std::tuple<std::string, ErrorCode, std::string>> cases = {
      {change("ROOT/../outside.txt", good), kPermissionDenied, "beyond the resource"},
      {change("ROOT/link.txt", good), kPermissionDenied, "beyond the resource"},
      {change("untitled:b.txt", good), kPermissionDenied, "not a local file"},
      {change("ROOT/absent.txt", good), kNotFound, "absent.txt"},
      {change("ROOT/b.txt", edit(0, 1, 3)), kConflict, "would replace 'ld'"},
      {change("ROOT/b.txt", edit(9, 0, 3)), kConflict, "does not have"},
      {change("ROOT/a.txt", edit(0, 5, 6, "x")), kConflict, "does not have"},
      {change("ROOT/b.txt", join({good, edit(0, 2, 3, "x")}, ",")), kConflict, "overlap"},
      {change("ROOT/alias.txt", edit(0, 7, 10)), kConflict, "twice"},
      {change("ROOT/a.txt", good, "999"), kConflict, "another version"},
      {change("ROOT/b.txt", R"({"range":{"start":{"line":0,"character":0},
          "end":{"line":1,"character":0}},"newText":"new, and stale\n"})"),
       kConflict, "more than the name"},
      {R"({"kind":"delete","uri":"ROOT/b.txt"})", kUnsupported, "delete a file"}};
  for (const auto& [bad, code, words] : cases) {
    EXPECT_THAT(
        rename_by(fmt::format(R"({{"documentChanges":[{},{}]}})", change("ROOT/a.txt", good), bad)),
        fails_with(code, words));
  }
  EXPECT_THAT(rename_by("null"), fails_with(kEngine, "cannot rename 'old'"));
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(get("outside.txt"), "old\n");
  EXPECT_THAT(must(workspace().log()), IsEmpty());
}

TEST_F(FakeServer, AnEditMeanwhileOrAFailedWriteLeavesNoHalfRename) {
  const std::string both =
      fmt::format(R"({{"changes":{{"ROOT/a.txt":[{0}],"ROOT/b.txt":[{0}]}}}})", edit(0, 0, 3));
  serve(fmt::format(R"json("textDocument/rename":{},
      "before":{{"textDocument/rename":"os.system('echo mine >>b.txt')"}})json",
                    both),
        {{"confine", {"false"}}});
  EXPECT_THAT(it().write("a.txt#1:1", "new"), fails_with(kConflict, "'b.txt' changed"));
  EXPECT_EQ(load("a.txt") + load("b.txt"), "old 😀 old\nold\nmine\n");

  save("b.txt", "old\n" + std::string(std::size_t{4} << 20U, '\n'));
  serve(R"("textDocument/rename":)" + both);
  const std::string before = contents();
  const Finished full =
      run("ulimit -f 2048; agents resource write test/it a.txt#1:1 --data new --no-checkpoint");
  EXPECT_THAT(full.err, HasSubstr("the rename was taken back"));
  EXPECT_EQ(contents(), before);
}

TEST_F(FakeServer, AHashSignMayBePartOfAName) {
  save("c#/a#b.txt", "old\n");
  serve("");
  EXPECT_EQ(read("c#/a#b.txt#"), "old\n");
  must(it().write("c#/a#b.txt", "new\n"));
  must(it().write("c#/more.txt", "new\n"));
  EXPECT_EQ(load("c#/a#b.txt"), "new\n");
  EXPECT_TRUE(must(it().remove("c#/a#b.txt")).existed);
}

}  // namespace
}  // namespace agents::test
