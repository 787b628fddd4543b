#include "formats/yaml/yaml.hpp"

#include <random>

#include "base/text.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

TEST(Yaml, RefusesWhatTheParserWouldMisread) {
  EXPECT_TRUE(contains(parse_error("a: 1\nb: 2\na: 3\n"), "p.yaml:3: 'a' is given twice; the first is on line 1"));
  EXPECT_TRUE(contains(parse_error("a: 1\nb: \"open\n"), "p.yaml:2: a quote is never closed"));
  EXPECT_TRUE(contains(parse_error("  a: 1\nb: 2\n"), "p.yaml:2"));
  EXPECT_TRUE(contains(parse_error("a: &x [1, *x]\n"), "an alias stands inside"));
  EXPECT_TRUE(contains(parse_error("a: 1\n---\nb: 2\n"), "p.yaml:3"));
  EXPECT_TRUE(contains(parse_error("a: " + std::string(300, '[') + std::string(300, ']')), "nest"));
  EXPECT_TRUE(contains(parse_error("# nothing\n"), "the project is empty"));
}

TEST(Yaml, MergesMapsAndLetsOwnKeysWin) {
  const yaml::Value tree = yaml::parse("base: &b {x: 1, y: 2}\nuse:\n  y: 3\n  <<: *b\n");
  EXPECT_TRUE(yaml::same_content(*tree.find("use"), yaml::parse("{x: 1, y: 3}")));
}

TEST(Text, ReadsNumbersAsPeopleMeanThem) {
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_integer("1e4"), 10000);
  EXPECT_EQ(parse_integer("1.5"), std::nullopt);
  EXPECT_EQ(parse_number("+.5"), 0.5);
  EXPECT_EQ(parse_number("0,5"), std::nullopt);
  EXPECT_EQ(parse_number("1e-3x"), std::nullopt);
}

TEST(Text, DecodesByteOrderMarks) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFx: 1"), "x: 1");
  EXPECT_EQ(decode_text(std::string("\xFF\xFEx\0\xE9\0", 6)), "x\xC3\xA9");
}

TEST(Text, KeepsControlCharactersFromTheTerminal) { EXPECT_EQ(printable("a\033[2J").find('\033'), std::string::npos); }

constexpr const char* commented = R"(# A title
format: 1
seed: 3   # lucky

nodes:
  # the input
  data: {type: Constant, value: [1, 2]}  # two values
  net:
    type: Network
    rate: 0.001 # slow
    nodes:
      out:
        type: Dense
        units: 2
        inputs: data
# the end
)";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Saving, ChangesNothingButTheEdit) {
  Project project = Project::from_text(commented, "p.yaml");
  EXPECT_EQ(project.text(), commented);
  project.set("net.rate", "0.5");
  EXPECT_EQ(project.text(), replaced(commented, "0.001", "0.5"));
  project.set("net.rate", "0.001");
  project.set("data.shape", "[1, 2]");
  EXPECT_EQ(project.text(), replaced(commented, "[1, 2]}", "[1, 2], shape: [1, 2]}"));
}

TEST(Saving, AddsAndRemovesNodes) {
  Project project = Project::from_text(commented, "p.yaml");
  project.add_node("net/last", yaml::parse("{type: Dropout, inputs: out}"));
  EXPECT_EQ(project.text(), replaced(commented, "# the end", "      last: {type: Dropout, inputs: out}\n# the end"));
  project.remove_node("net/last");
  const TemporaryFolder folder;
  folder.write("p.yaml", project.text());
  EXPECT_EQ(Project::open(folder / "p.yaml").text(), commented);
}

TEST(Saving, KeepsContentAndCommentsThroughRandomEdits) {
  const std::vector<std::string> addresses{"seed",   "name",          "data.value",          "net.rate",
                                           "net.l2", "net/out.units", "net/out.tasks.update"};
  const std::vector<std::string> values{"1", "a: b",       "# c",  "[1, [2, 3]]", "{x: y}", "null",
                                        "",  "two\nlines", "it's", "*x",          "é, ]"};
  std::mt19937 random(1);
  Project project = Project::from_text(commented, "p.yaml");
  for (int edit = 0; edit < 300; ++edit) {
    project.set(addresses[random() % addresses.size()], values[random() % values.size()]);
    Project reopened = Project::from_text(project.text(), "p.yaml");
    ASSERT_TRUE(yaml::same_content(reopened.tree(), project.tree())) << project.text();
    project = std::move(reopened);
  }
  for (const char* comment : {"# A title", "# lucky", "# the input", "# two values", "# slow", "# the end"}) {
    EXPECT_TRUE(contains(project.text(), comment));
  }
}

}  // namespace
}  // namespace ganglion::test
