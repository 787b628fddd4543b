#include <QLocale>

#include "base/files.hpp"
#include "tests/gui/user.hpp"
#include "tests/support/german_locale.hpp"

namespace ganglion::test {
namespace {

TEST_F(User, GetsTheSameBytesUnderAGermanLocale) {
  const auto work = [&] {
    folder.write("rows.csv", "x,y\n1234.5,0.25\n0.001,1.5\n");
    std::filesystem::remove(folder / "log.csv");
    open(fmt::format(R"(nodes:
  data: {{type: Dataset, file: rows.csv, target_column: y, scale: 0.001}}
  log: {{type: Logger, file: "{}", inputs: data}}
  net:
    type: Network
    nodes:
      out: {{type: Dense, units: 1, inputs: data}}
      loss: {{type: Loss, inputs: [out, data.targets]}}
)",
                     (folder / "log.csv").string()));
    click(title_of("net"));
    fill("rate", "0.125");
    drag(title_of("data"), title_of("data") + QPoint(33, 1));
    press("Ctrl+S");
    window.session().run().run(1234);
    EXPECT_TRUE(eventually([&] { return snapshot().steps == 1234; }));
    window.session().run().save_checkpoint(folder / "run.safetensors");
    window.session().wait();
    return std::vector{read_file(folder / "project.yaml"), read_file(folder / "log.csv"),
                       read_file(folder / "run.safetensors")};
  };
  const std::vector<std::string> plain = work();
  EXPECT_TRUE(contains(plain[0], "rate: 0.125"));

  const GermanLocale german;
  if (!GermanLocale::is_in_force()) GTEST_SKIP() << "localedef cannot make de_DE; Debian has it in 'locales'";
  const QLocale before;
  QLocale::setDefault(QLocale(QLocale::German));
  const std::vector<std::string> in_german = work();
  QLocale::setDefault(before);
  EXPECT_EQ(in_german[0], plain[0]);
  EXPECT_TRUE(in_german == plain);
}

}  // namespace
}  // namespace ganglion::test
