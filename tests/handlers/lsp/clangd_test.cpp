#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "handlers/lsp/project.hpp"

namespace agents::test {
namespace {

class Clangd : public Lsp {
 protected:
  void SetUp() override {
    save("include/sum.h", "/// Adds two numbers.\nint add(int a, int b);\n");
    save("sum.c", "#include \"sum.h\"\nint add(int a, int b) {\n  return a + b;\n}\n");
    save("main.c", "#include \"sum.h\"\nint main(void) { /* 😀é */ return add(1, add(2, 3)); }\n");
    enrol("lsp.clangd");
  }
};

TEST_F(Clangd, ReadsFilesAndSymbolsAndLeavesNothingBehind) {
  save("bad.c", "struct box { int size; };\nint f(void) { /* 😀 */ return missing; }\n");
  save("README", "plain\n");
  const std::string before = contents();
  EXPECT_THAT(must(it().test()), HasSubstr("clangd"));
  EXPECT_THAT(must(it().list_children("bad.c")), ElementsAre("box", "box::size", "f"));
  EXPECT_THAT(must(it().list_children("bad.c#box")), ElementsAre("box::size"));
  EXPECT_THAT(read("bad.c"),
              AllOf(HasSubstr("bad.c:2:30: error: Use of undeclared identifier 'missing'"),
                    HasSubstr("  2:5 function f: int (void)\n")));
  EXPECT_THAT(read("main.c"), StartsWith("Diagnostics:\n  none\n"));
  for (const char* at : {"main.c#add", "main.c#2:35", "sum.c#add", "include/sum.h#add"}) {
    EXPECT_THAT(read(at),
                AllOf(StartsWith("Definition:\n  sum.c:2:5\n    int add(int a, int b) {\n"),
                      HasSubstr("Adds two numbers."), HasSubstr("\n  include/sum.h:2:5: int add"),
                      HasSubstr("\n  main.c:2:34: "), HasSubstr("\n  main.c:2:41: ")))
        << at;
  }
  EXPECT_EQ(read("sum.c#"), load("sum.c"));
  EXPECT_EQ(read("README"), "plain\n");
  EXPECT_THAT(it().read("sum.c#ad"), fails_with(kNotFound, "did you mean 'add'"));
  EXPECT_THAT(it().read("README#plain"), fails_with(kUnsupported));
  restart();
  EXPECT_THAT(survivors(), IsEmpty());
  EXPECT_EQ(contents(), before);
  EXPECT_TRUE(fs::is_empty(path("home/scratch")));
}

TEST_F(Clangd, RenamesAcrossTheProjectAndKeepsEveryOtherByte) {
  save("odd.c",
       "\xef\xbb\xbf#include \"sum.h\"\r\n/* caf\xe9 */ int g(void) { return add(1, 2); }\r\n");
  save("other.c", "static int add;\n");
  in_root("for i in $(seq 20); do sed s/main/f$i/ main.c >f$i.c; done; chmod 750 sum.c");
  const std::string before = contents();
  const WriteResult result = must(it().write("main.c#add", "plus\n"));
  EXPECT_EQ(result.message, "renamed 'add' to 'plus' at 45 places in 24 files");
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("other.c:1")));
  EXPECT_THAT(load("main.c"), HasSubstr("/* 😀é */ return plus(1, plus(2, 3)); }\n"));
  EXPECT_EQ(
      load("odd.c"),
      "\xef\xbb\xbf#include \"sum.h\"\r\n/* caf\xe9 */ int g(void) { return plus(1, 2); }\r\n");
  EXPECT_EQ(in_root("grep -rlw add .; stat -c %a sum.c"), "./other.c\n750\n");
  must(workspace().undo("test"));
  EXPECT_EQ(contents(), before);
}

TEST_F(Clangd, TellsOverloadsApartAndPassesOnARefusal) {
  in_root("rm -r *");
  save("a.cpp",
       "namespace shop {\nint f(int);\nint f(char);\nstruct Cart { int total(); };\n}\n"
       "int shop::Cart::total() { int n = f(1); return n + f('a'); }\n");
  EXPECT_THAT(it().write("a.cpp#f", "g"), fails_with(kAmbiguous, "a.cpp#3:5 (shop::f int (char))"));
  EXPECT_THAT(it().write("a.cpp#2:5", "while"), fails_with(kEngine, "keyword"));
  EXPECT_THAT(it().write("a.cpp#2:5", "int f();"), fails_with(kInvalidArgument));
  EXPECT_THAT(must(workspace().log()), IsEmpty());
  must(it().write("a.cpp#3:5", "g"));
  must(it().write("a.cpp#Cart.total", "sum"));
  must(it().write("a.cpp#n", "first"));
  EXPECT_EQ(load("a.cpp"),
            "namespace shop {\nint f(int);\nint g(char);\nstruct Cart { int sum(); };\n}\n"
            "int shop::Cart::sum() { int first = f(1); return first + g('a'); }\n");
}

TEST_F(Clangd, RenamesInMoreFilesThanItsOwnLimit) {
  in_root("rm -r *");
  save("box.h", "struct Box {\n  Box();\n  ~Box();\n};\n");
  save("box.cpp", "#include \"box.h\"\nBox::Box() {}\nBox::~Box() {}\n");
  in_root(R"(for i in $(seq 52); do printf '#include "box.h"\nBox b%s = Box();' $i >$i.cpp; done)");
  const std::string expected = in_root("cat * | sed s/Box/Crate/g");
  EXPECT_THAT(must(it().write("box.h#Box", "Crate")).warnings, IsEmpty());
  EXPECT_EQ(in_root("cat *"), expected);
}

TEST_F(Clangd, StaysWarmAndSeesOutsideEdits) {
  save("gone.c", "#include \"sum.h\"\nint g(void) { return add(1, 2); }\n");
  EXPECT_THAT(read("sum.c#add"), HasSubstr("gone.c:2:22"));
  const std::vector<std::string> server = processes();
  ASSERT_THAT(server, SizeIs(1));

  in_root("mv gone.c new.c; echo 'int main(void) { return 0; }' >main.c");
  EXPECT_THAT(read("sum.c#add"),
              AllOf(HasSubstr("new.c:2:22"), Not(HasSubstr("gone.c")), Not(HasSubstr("main.c"))));
  EXPECT_EQ(must(it().write("sum.c#add", "plus")).message,
            "renamed 'add' to 'plus' at 3 places in 3 files");
  EXPECT_THAT(read("new.c"), StartsWith("Diagnostics:\n  none\n"));
  save("include/sum.h", "int plus(int a);\n");
  EXPECT_THAT(read("new.c"), HasSubstr("Too many arguments"));
  EXPECT_EQ(processes(), server);

  sh(
      fmt::format("cd /proc/{0}; kill -9 {0}\n"
                  "until grep -q zombie status && [ \"$(ls task)\" = {0} ]; do sleep 0.05; done",
                  server[0]));
  EXPECT_THAT(read("new.c"), HasSubstr("Too many arguments"));
}

TEST_F(Clangd, ServesSeveralThreadsAtOnce) {
  std::atomic<int> answered = 0;
  {
    std::vector<std::jthread> readers(3);
    for (std::jthread& reader : readers) {
      reader = std::jthread([&] { answered += it().read("main.c#add") ? 1 : 0; });
    }
  }
  EXPECT_EQ(answered, 3);
  restart();
  EXPECT_THAT(survivors(), IsEmpty());
}

TEST_F(Clangd, ReadsNothingOutsideTheRootUnlessAllowed) {
  fs::create_directory(path("outside"));
  put("outside/private.h", "#define KEY hunter2\n#error hunter2\n");
  in_root("ln -s ../outside/private.h link.h");
  for (const std::string& header :
       {path("outside/private.h").native(), std::string("../outside/private.h"), {"link.h"}}) {
    save("spy.c", fmt::format("#include <stdio.h>\n#include \"{}\"\nint x = KEY;\n", header));
    EXPECT_THAT(read("spy.c"), AllOf(HasSubstr("spy.c:2:10: error"), Not(HasSubstr("hunter2")),
                                     Not(HasSubstr("stdio"))));
  }
  for (const char* at : {"link.h", "link.h#", "link.h#KEY", "../outside/private.h#KEY"}) {
    EXPECT_THAT(it().read(at), fails_with(kPermissionDenied)) << at;
  }
  enrol("lsp.clangd", {{"allow_read", {path("outside")}}});
  EXPECT_THAT(read("spy.c"), HasSubstr("hunter2"));
}

TEST_F(Clangd, ARestrictedViewKeepsSecretsFromTheServer) {
  save("keys/password", "#error hunter2\n");
  save("spy.c", "#include \"keys/password\"\n");
  must(workspace().add_resource(
      {.type = "postgres",
       .name = "other/db",
       .fields = {{"dbname", {"shop"}},
                  {"password", {path(inside("keys/password")), FieldValue::Source::kFile}}}}));
  EXPECT_THAT(read("spy.c"), HasSubstr("hunter2"));
  const ResourceHandle view = must(must(workspace().restricted_to({"test"})).resource("test/it"));
  EXPECT_THAT(must(view.read("spy.c")).data, AllOf(HasSubstr("error"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(view.read("keys/password#"), fails_with(kPermissionDenied));
  must(view.write("main.c#add", "plus"));
  EXPECT_THAT(must(view.read("main.c#plus")).data, HasSubstr("sum.c:2:5"));
}

TEST_F(Clangd, NestsWithReadOnlyResourcesBothWays) {
  add("directory", "test/headers", inside("include"));
  set_read_only("test/headers");
  const std::string before = contents();
  EXPECT_THAT(it().write("main.c#add", "plus"), fails_with(kReadOnly, "'test/headers'"));
  EXPECT_THAT(it().write("main.c#add", "plus", {.checkpoint = false}), fails_with(kReadOnly));
  EXPECT_THAT(read("main.c#add"), HasSubstr("include/sum.h:2:5"));

  add("directory", "outer/all", ".");
  set_read_only("test/it");
  EXPECT_THAT(resource("outer/all").write(inside("main.c"), ""),
              fails_with(kReadOnly, "'test/it'"));
  EXPECT_EQ(contents(), before);
}

TEST_F(Clangd, ASandboxUsesItsOwnFilesWithTheOriginalsCompileCommands) {
  in_root("mkdir build; mv include headers");
  const auto entry = [&](std::string_view file) {
    return fmt::format(R"({{"directory":"{0}/build","file":"{0}/{1}",)"
                       R"("arguments":["cc","-I{0}/headers","-c","{0}/{1}"]}})",
                       path(kRoot).native(), file);
  };
  save("build/compile_commands.json", fmt::format("[{},{}]", entry("main.c"), entry("sum.c")));
  const std::string before = contents();
  EXPECT_THAT(sh("agents resource write test/it 'main.c#add' --data plus --dry-run"),
              AllOf(HasSubstr("+int plus(int a, int b);"), HasSubstr("+int plus(int a, int b) {")));
  EXPECT_THAT(sh("agents sandbox create test/it --as box\n"
                 "echo plus | agents resource write sandbox/box 'main.c#add'\n"
                 "agents sandbox diff box"),
              HasSubstr("+int plus(int a, int b);"));
  EXPECT_EQ(contents(), before);
  sh("agents sandbox commit box");
  EXPECT_EQ(in_root("grep -rlw plus . | sort"), "./headers/sum.h\n./main.c\n./sum.c\n");
  sh("agents undo test");
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(sh("ls -A home/sandboxes home/scratch"), "home/sandboxes:\n\nhome/scratch:\n");
}

TEST_F(Clangd, ARunRollsBackARenameWithTheRestOfItsSet) {
  put("notes", "old");
  add("file", "test/notes", "notes");
  const std::string before = contents();
  const Finished failed =
      run("agents run test --rollback-on-failure -- sh -c "
          "'agents resource write test/it main.c#add --data plus; echo new >notes; exit 7'");
  EXPECT_EQ(failed.status, 7);
  EXPECT_THAT(failed.err, HasSubstr("renamed 'add' to 'plus'"));
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(get("notes"), "old");
}

}  // namespace
}  // namespace agents::test
