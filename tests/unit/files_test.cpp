#include "base/files.hpp"

#include "formats/arrays/array_file.hpp"
#include "formats/arrays/safetensors.hpp"
#include "formats/logs/csv.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& type, const std::string& shape, const std::string& values, bool fortran = false) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + values;
}

Array read_array(const std::string& content, std::size_t most_held_bytes = 1000) {
  const TemporaryFolder folder;
  const SharedArray values = read_array_file(folder.write("data", content), most_held_bytes).values;
  return {values.type, values.shape, {values.bytes.begin(), values.bytes.end()}};
}

TEST(ArrayFiles, ReadIdx) {
  const Array array = read_array("\0\0\x0B\2\0\0\0\2\0\0\0\1\1\0\xFF\xFE"s);
  EXPECT_EQ(array.shape, (Shape{2, 1}));
  EXPECT_EQ(floats(array), (std::vector<float>{256, -2}));
}

TEST(ArrayFiles, ReadNpyInAnyOrder) {
  EXPECT_EQ(floats(read_array(npy("|u1", "(2, 3)", "\1\2\3\4\5\6", true))), (std::vector<float>{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(floats(read_array(npy(">f4", "(1,)", "\x3F\xC0\0\0"s))), std::vector<float>{1.5});
  EXPECT_EQ(floats(read_array(npy("<f2", "(1,)", "\0\xC1"s))), std::vector<float>{-2.5});
}

TEST(ArrayFiles, NameWhatIsWrong) {
  const auto error = [](const std::string& content) { return refusal([&] { read_array(content); }); };

  EXPECT_TRUE(contains(error(npy("|u1", "(3,)", "\1\2")), "cut short"));
  EXPECT_TRUE(contains(error(npy("|u1", "(1,)", "\1\2")), "more values"));
  EXPECT_TRUE(contains(error(npy("<M8", "(1,)", "12345678")), "neither numbers nor text"));
  EXPECT_TRUE(contains(error("\0\0\x08\1\x7F\xFF\xFF\xFF"s), "cut short"));
}

TEST(Safetensors, KeepEverythingAndRefuseEveryTruncation) {
  const TemporaryFolder folder;
  const TensorFile file{
      {{"a/b.c", Array::of_floats({1, 2}, std::vector<float>{1, -2})}, {"n", Array::zeros(ElementType::i64, {1})}},
      {{"key", "é"}}};
  write_safetensors(folder / "whole", file);
  const TensorFile read = read_safetensors(folder / "whole");
  EXPECT_TRUE(read.tensors == file.tensors);
  EXPECT_EQ(read.metadata, file.metadata);
  const std::string bytes = read_file(folder / "whole");
  for (std::size_t length = 0; length < bytes.size(); length += 7) {
    EXPECT_TRUE(
        contains(refusal([&] { read_safetensors(folder.write("part", bytes.substr(0, length))); }), "part: it is"));
  }
}

TEST(Safetensors, SizesAreWholeNumbers) {
  const TemporaryFolder folder;
  const std::string header = R"({"a": {"dtype": "U8", "shape": [1.5], "data_offsets": [0, 1]}})";
  folder.write("a", static_cast<char>(header.size()) + std::string(7, '\0') + header + "x");
  EXPECT_TRUE(contains(refusal([&] { read_safetensors(folder / "a"); }), "must be whole numbers"));
}

TEST(Csv, TextStaysText) {
  EXPECT_EQ(csv_text("net/loss.value"), "net/loss.value");
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text("a,\"b\""), R"("a,""b""")");
}

}  // namespace
}  // namespace ganglion::test
