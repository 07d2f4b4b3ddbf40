// typescript-language-server, with its default settings, judged by `tsc`.

#include "handlers/lsp/project.hpp"

namespace agents::test {
namespace {

class TypeScript : public Lsp {
 protected:
  void SetUp() override {
    save("lib.ts",
         "export function add(a: number) { return a; }\n"
         "export function make() { return { total: 1 }; }\n");
    in_root(R"(for i in $(seq 30); do
      printf 'import { add, make } from "./lib";\nexport const v = add(make().total);\n' >m$i.ts
    done)");
    enrol("lsp", {{"command", {program("typescript-language-server") + " --stdio"}}});
  }

  static std::string program(const std::string& name) {
    return shell_word(source_folder() + "/build/npm/lsp/node_modules/.bin/" + name);
  }
  [[nodiscard]] std::string complaints() const {
    return in_root(program("tsc") + " --noEmit --lib es5 --skipLibCheck *.ts 2>&1 || echo failed");
  }
  [[nodiscard]] std::string files_with(const std::string& word) const {
    return in_root("grep -lw " + word + " *.ts || :");
  }
};

// Without a tsconfig.json, the server's project is whatever is open.
TEST_F(TypeScript, RenamesInEveryFileOfALooseProject) {
  EXPECT_EQ(must(it().write("lib.ts#add", "plus")).message,
            "renamed 'add' to 'plus' at 61 places in 31 files");
  must(it().write("lib.ts#total", "sum"));
  EXPECT_EQ(files_with("-e add -e total"), "");
  EXPECT_EQ(complaints(), "");
  must(workspace().undo("test"));
  EXPECT_THAT(read("lib.ts#total"), AllOf(HasSubstr("m1.ts:2:"), HasSubstr("m30.ts:2:")));
}

TEST_F(TypeScript, ARenameFromAUseReachesTheDefinitionThoughAScriptStartsTheServer) {
  save("tsconfig.json", R"({"compilerOptions": {"lib": ["es5"]}})");
  save("index.ts", "export { add } from './lib';\n");
  save("outer.ts", "import { add } from './index';\nexport const o = { add };\no.add(1);\n");
  save("serve", "#!/bin/sh\nexec " + program("typescript-language-server") + " --stdio\n");
  in_root("chmod +x serve");
  enrol("lsp", {{"command", {"./serve"}}, {"allow_read", {source_folder() + "/build/npm/lsp"}}});
  must(it().write("m3.ts#2:18", "plus"));
  EXPECT_EQ(files_with("add"), "index.ts\nouter.ts\n");
  EXPECT_EQ(load("index.ts"), "export { plus as add } from './lib';\n");
  EXPECT_EQ(complaints(), "");

  const std::string before = contents();
  for (const char* name : {"class", "a-b", "1st", "#a"}) {
    EXPECT_THAT(it().write("lib.ts#plus", name), fails_with(kInvalidArgument)) << name;
  }
  EXPECT_EQ(contents(), before);
}

}  // namespace
}  // namespace agents::test
