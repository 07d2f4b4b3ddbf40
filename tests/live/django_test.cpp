// Debian's Django, with its development server running, through migrations and their rollback.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "live/application.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

constexpr std::string_view kViews = R"py(
from django.contrib import admin
from django.http import HttpResponse
from django.urls import path
from shop.models import Book

def books(request):
    if request.GET:
        Book.objects.create(author_id=1, **request.GET.dict())
    found = Book.objects.select_related("author").order_by("id")
    return HttpResponse("".join(f"{b.id} {b.title} {b.pages} {b.author.name}\n" for b in found))

urlpatterns = [path("admin/", admin.site.urls), path("", books)]
)py";

constexpr std::string_view kModels = R"py(
from django.db import models

class Author(models.Model):
    name = models.CharField(max_length=50, unique=True)

class Book(models.Model):
    author = models.ForeignKey(Author, models.CASCADE)
    title = models.CharField(max_length=50, db_index=True)
    pages = models.PositiveIntegerField(default=0)
    added = models.DateTimeField(auto_now_add=True)
)py";

// The parameter is the engine.
class Django : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    sh(fmt::format("{0} -m django startproject project .; {0} manage.py startapp shop", kPython));
    Settings login = settings_of(*database_);
    const nlohmann::json database = {
        {"ENGINE",
         GetParam() == "mysql" ? "django.db.backends.mysql" : "django.db.backends.postgresql"},
        {"HOST", login["host"]},
        {"PORT", login["port"]},
        {"NAME", login["dbname"]},
        {"USER", login["user"]},
        {"PASSWORD", login["password"]},
        {"CONN_MAX_AGE", 3600}};
    put("project/settings.py", get("project/settings.py") + "INSTALLED_APPS += ['shop']\n" +
                                   "DATABASES['default'] = " + database.dump() + "\n");
    put("project/urls.py", kViews);
    put("shop/models.py", kModels);
    manage("makemigrations shop");
    manage("migrate");
    database_->sql("INSERT INTO shop_author (name) VALUES ('Ada')");
    must(workspace().add_resource(
        {.type = GetParam(), .name = "site/db", .fields = database_->fields()}));
    start_server();
  }

  void manage(const std::string& arguments) const {
    sh(fmt::format("{} -B manage.py {}", kPython, arguments));
  }

  // In one thread, so that it keeps one connection to the database throughout.
  void start_server() {
    const std::string address =
        "127.0.0.1:" +
        std::string(trim(sh(fmt::format(
            R"({} -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')",
            kPython))));
    server_.emplace(ChildProcess::Options{.arguments = {kPython, "-u", "manage.py", "runserver",
                                                        "--noreload", "--nothreading", address},
                                          .folder = path()});
    while (!server_->read_line().starts_with("Quit the server")) {
    }
    url_ = "http://" + address + "/";
  }

  [[nodiscard]] Finished request(const std::string& rest = {}) const {
    return run("curl -q -sS --fail --noproxy '*' --retry-connrefused --retry 1 " +
               shell_word(url_ + rest));
  }

  void migrate(const std::string& name, const std::string& after, const std::string& operations) {
    put("shop/migrations/" + name + ".py", fmt::format("from django.db import migrations, models\n"
                                                       "class Migration(migrations.Migration):\n"
                                                       "    dependencies = [('shop', '{}')]\n"
                                                       "    operations = [{}]\n",
                                                       after, operations));
    manage("migrate shop");
  }

  std::unique_ptr<Database> database_ = make_database(GetParam(), *this, "site");
  std::optional<Application> server_;
  std::string url_;
};

INSTANTIATE_TEST_SUITE_P(Live, Django, testing::Values("postgres", "mysql"),
                         [](const auto& each) { return each.param; });

TEST_P(Django, MigrationsAreRolledBackUnderTheRunningServer) {
  ASSERT_EQ(request("?title=Notes&pages=65").out, "1 Notes 65 Ada\n");
  const std::string before = database_->dump();
  const std::string id = checkpoint("site");

  migrate(
      "0002_add", "0001_initial",
      "migrations.AddField('book', 'isbn', models.CharField(max_length=13, null=True, "
      "unique=True)), migrations.AddField('author', 'born', models.IntegerField(default=1815))");
  ASSERT_EQ(request("?title=Letters").out, "1 Notes 65 Ada\n2 Letters 0 Ada\n");
  const std::string added = database_->dump();
  const std::string halfway = checkpoint("site");
  migrate("0003_rename", "0002_add", "migrations.RenameField('book', 'title', 'heading')");
  migrate("0004_drop", "0003_rename", "migrations.RemoveField('book', 'pages')");
  ASSERT_THAT(request().err, HasSubstr("500"));

  rollback(halfway);
  EXPECT_EQ(database_->dump(), added);
  EXPECT_EQ(request().out, "1 Notes 65 Ada\n2 Letters 0 Ada\n");

  rollback(id);
  EXPECT_EQ(database_->dump(), before);
  EXPECT_EQ(request("?title=Sketch&pages=7").out, "1 Notes 65 Ada\n2 Sketch 7 Ada\n");
  EXPECT_THAT(request("admin/login/").out, HasSubstr("Django administration"));

  // Django knows that the migrations are gone, and applies all three again.
  manage("migrate shop");
  EXPECT_EQ(database_->sql("SELECT heading FROM shop_book ORDER BY id"), "Notes\nSketch\n");
}

}  // namespace
}  // namespace agents::test
