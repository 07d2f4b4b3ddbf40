#include "handlers/lsp/project.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

class Pylsp : public Lsp {
 protected:
  void SetUp() override {
    save("cart.py",
         "def add(a, b):\n    \"\"\"Adds two numbers.\"\"\"\n    return a + b\n\n\n"
         "class Cart:\n    def total(self):\n        return add(1, 2)\n");
    save("main.py",
         "import cart\nimport json\nfrom cart import add\n"
         "print('😀😀😀😀', add(1, 2), json.dumps(cart), missing)\n");
    enrol("lsp.pylsp");
  }
};

TEST_F(Pylsp, ReadsFilesAndSymbolsAndLeavesNothingBehind) {
  const std::string before = contents();
  EXPECT_THAT(must(it().list_children("cart.py")), ElementsAre("Cart", "Cart.total", "add"));
  EXPECT_THAT(read("main.py"), HasSubstr("error: undefined name 'missing'"));
  EXPECT_THAT(read("cart.py"), HasSubstr("  7:9 method Cart.total\n"));
  for (const char* at : {"cart.py#add", "main.py#add", "main.py#4:15"}) {
    EXPECT_THAT(read(at), AllOf(StartsWith("Definition:\n  cart.py:1:5\n    def add(a, b):\n"),
                                HasSubstr("\n  Adds two numbers."), HasSubstr("\n  cart.py:8:16: "),
                                HasSubstr("\n  main.py:4:15: ")))
        << at;
  }
  EXPECT_THAT(read("main.py#dumps"), HasSubstr("(out of reach)"));
  restart();
  EXPECT_THAT(survivors(), IsEmpty());
  EXPECT_EQ(contents(), before);
}

TEST_F(Pylsp, ARenameHoldsOnlyTheFilesThatItWroteAndIsRevertedByLine) {
  const std::string cart = load("cart.py");
  const std::string id = write_beside(it(), "cart.py#add", [&] { save("notes", "other"); });
  EXPECT_THAT(paths_of_step(*this, id), ElementsAre("cart.py", "main.py"));
  in_root("sed -i s/Cart/Basket/ cart.py");
  must(workspace().revert({id}));
  EXPECT_EQ(load("cart.py") + load("notes"), replace_all(cart, "Cart", "Basket") + "other");
}

// Jedi itself looks into 30 files at most, and into none for a name of two letters.
TEST_F(Pylsp, RenamesAcrossTheProjectAndKeepsEveryOtherByte) {
  save("marked.py",
       "\xef\xbb\xbf"
       "from cart import add\r\nx = '😀', add(1, 2)  # add\r\ny = 1");
  save("latin.py", "# coding: latin-1\nfrom cart import add\nx = 'caf\xe9', add\n");
  in_root("for i in $(seq 32); do echo 'from cart import add' >m$i.py; done");
  const std::string before = contents();
  const WriteResult result = must(it().write("main.py#4:15", "größe"));
  EXPECT_EQ(result.message, "renamed 'add' to 'größe' at 40 places in 36 files");
  EXPECT_THAT(result.warnings, Contains(HasSubstr("marked.py:2")));
  EXPECT_EQ(load("marked.py"),
            "\xef\xbb\xbf"
            "from cart import größe\r\nx = '😀', größe(1, 2)  # add\r\ny = 1");
  must(workspace().undo("test"));
  EXPECT_EQ(contents(), before);

  in_root("rm m[0-9]*.py");
  must(it().write("cart.py#add", "ad"));
  must(it().write("cart.py#ad", "plus"));
  EXPECT_EQ(load("latin.py"), "# coding: latin-1\nfrom cart import plus\nx = 'caf\xe9', plus\n");
}

TEST_F(Pylsp, RefusesARenameThatWouldBreakTheProject) {
  const std::string before = contents();
  for (const char* name : {"", "class", "1st", "a.b", "a\nb", "\xff"}) {
    EXPECT_THAT(it().write("cart.py#add", name), fails_with(kInvalidArgument)) << name;
  }
  EXPECT_THAT(it().write("main.py#dumps", "x"), fails_with(kPermissionDenied));
  EXPECT_THAT(it().write("main.py#cart", "x"), fails_with(kUnsupported, "module"));
  EXPECT_THAT(it().write("carts.py#add", "x"), fails_with(kNotFound, "did you mean 'cart.py'"));
  EXPECT_THAT(it().write("cart.py#", "x"), fails_with(kInvalidArgument, "no symbol"));
  EXPECT_THAT(it().remove("cart.py#add"), fails_with(kUnsupported));
  enrol("lsp.pylsp", {}, {"main.py"});
  EXPECT_THAT(it().write("cart.py#add", "plus"), fails_with(kConflict, "'main.py' is left out"));
  EXPECT_THAT(it().write("cart.py#add", "plus", {.dry_run = true}), fails_with(kConflict));
  EXPECT_EQ(contents(), before);
  EXPECT_THAT(must(workspace().log()), IsEmpty());
  must(it().write("cart.py#add", "plus", {.checkpoint = false}));
  EXPECT_THAT(load("main.py"), HasSubstr("import plus"));
}

TEST_F(Pylsp, ReadsNoModuleOutsideTheRoot) {
  put("private.py", "def key():\n    \"\"\"hunter2\"\"\"\n");
  in_root("ln -s ../private.py linked.py");
  save("spy.py", "from linked import key\n");
  EXPECT_THAT(it().read("spy.py#key").value_or(Content()).data, Not(HasSubstr("hunter2")));
  enrol("lsp.pylsp", {{"confine", {"false"}}});
  EXPECT_THAT(read("spy.py#key"), HasSubstr("hunter2"));
}

}  // namespace
}  // namespace agents::test
