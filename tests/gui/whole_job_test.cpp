#include <QDataStream>
#include <QImage>
#include <QLibrary>
#include <QMenuBar>
#include <QPushButton>
#include <QTableView>
#include <QToolButton>
#include <cmath>
#include <numbers>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

const std::array<std::string, 3> fruit_kinds{"apple", "pear", "plum"};

// Each kind has its own range of sizes. The weight is 100 times the size, and the soil tells nothing.
std::string fruit_table() {
  std::string text = "id;picked;size;kind;soil;weight\r\n";
  for (int row = 0; row < 150; ++row) {
    const int tenths = 10 + 30 * (row % 3) + row * 7 % 11;
    text += fmt::format("{};2024-01-{:02};{},{};{};{};{}\r\n", 1000 + row, 1 + row % 28, tenths / 10, tenths % 10,
                        fruit_kinds[row % 3],
                        row == 5      ? ""
                        : row % 4 < 2 ? "sand"
                                      : "clay",
                        10 * tenths);
  }
  return text;
}

std::string wav_of_a_tone(int hertz, int samples, int rate) {
  QByteArray bytes;
  QDataStream out(&bytes, QIODevice::WriteOnly);
  out.setByteOrder(QDataStream::LittleEndian);
  out.writeRawData("RIFF", 4);
  (out << 36 + 2 * samples).writeRawData("WAVEfmt ", 8);
  (out << 16 << qint16{1} << qint16{1} << rate << 2 * rate << qint16{2} << qint16{16}).writeRawData("data", 4);
  out << 2 * samples;
  for (int at = 0; at < samples; ++at)
    out << static_cast<qint16>(9000 * std::sin(2 * std::numbers::pi * hertz * at / rate));
  return bytes.toStdString();
}

std::vector<QStringList> rows_in(const std::filesystem::path& file) {
  std::vector<QStringList> rows;
  std::istringstream lines(read_file(file));
  for (std::string line; std::getline(lines, line);) rows.push_back(QString::fromStdString(line).split(','));
  return rows;
}

class Analyst : public User {
 protected:
  Analyst() { window.resize(1280, 720); }

  void will_choose(const QString& field, const QString& choice, const QString& answer) {
    when_a_dialog_opens([=, this](QWidget& dialog) {
      QTest::keyClicks(dialog.findChild<QComboBox*>(field), choice);
      keep_picture(dialog, field);
      for (QPushButton* button : dialog.findChildren<QPushButton*>()) {
        if (button->text() == answer) QTest::mouseClick(button, Qt::LeftButton);
      }
      return true;
    });
  }

  void will_learn(const QString& column, const QString& answer = "Add a network") {
    will_choose("Column to predict", column, answer);
  }

  void choose_in_file_menu(const QString& entry) {
    QMenuBar& bar = *window.menuBar();
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.actionGeometry(bar.actions()[0]).center());
    choose_in_menu(entry);
  }

  void finish(const QString& keys = "") {
    if (!keys.isEmpty()) press(keys);
    window.session().wait();
    QApplication::processEvents();
  }

  void keep_picture(QWidget& widget, const QString& name) {
    const QString pictures = qEnvironmentVariable("GANGLION_TEST_PICTURES");
    const QString test = testing::UnitTest::GetInstance()->current_test_info()->name();
    if (!pictures.isEmpty()) widget.grab().save(pictures + "/" + test + "-" + name + ".png");
  }

  std::string label(const QString& name) { return shown<QLabel>(name).text().toStdString(); }

  // The only one that the list of problems offers, or the first of `count`.
  void take_fix(const std::string& title, int count = 1) {
    auto& problems = shown<QListWidget>("problems");
    QList<QPushButton*> fixes;
    for (int row = 0; row < problems.count(); ++row) {
      if (QWidget* holder = problems.itemWidget(problems.item(row))) {
        if (fixes.isEmpty()) problems.scrollToItem(problems.item(row));
        fixes.append(holder->findChild<QPushButton*>("fix"));
      }
    }
    ASSERT_EQ(fixes.size(), count) << title;
    EXPECT_EQ(fixes[0]->accessibleName().toStdString(), title);
    click(*fixes[0]);
  }
};

TEST_F(Analyst, GoesFromADroppedTableToPredictionsAndAModel) {
  will_learn("kind");
  drop(folder.write("fruit.csv", fruit_table()));
  ASSERT_TRUE(revision().problems.empty()) << revision().problems[0].cause;
  EXPECT_TRUE(contains(label("data summary"), "150 rows and 6 columns"));
  EXPECT_TRUE(contains(label("data summary"), "120 samples for training and 30 for testing"));
  EXPECT_TRUE(contains(label("data summary"), "3 classes: [apple, pear, plum]"));
  finish("Ctrl+F5");
  EXPECT_TRUE(snapshot().histories.contains("net/loss.value"));
  keep_picture(window, "trained");

  finish("F6");
  EXPECT_EQ(label("net/loss.accuracy"), "1");
  const QAbstractItemModel& confusion = *shown<QTableView>("confusion").model();
  int right = 0;
  for (int kind = 0; kind < 3; ++kind) right += confusion.index(kind, kind).data().toInt();
  EXPECT_EQ(right, 30);
  EXPECT_EQ(confusion.headerData(2, Qt::Vertical).toString(), "plum");
  keep_picture(window, "evaluated");

  will_name(folder.write("new.csv", "weight,soil,id,size\n750,sand,a7,7.5\n150,clay,b2,1.5\n450,sand,c9,4.5\n"));
  will_name(folder / "answers.csv");
  choose_in_file_menu("Predict…");
  finish();
  const std::vector<QStringList> answers = rows_in(folder / "answers.csv");
  ASSERT_EQ(answers.size(), 4);
  EXPECT_EQ(answers[0].join(',').toStdString(), "id,class,p(apple),p(pear),p(plum)");
  EXPECT_EQ((answers[1].mid(0, 2) + answers[2].mid(0, 2) + answers[3].mid(0, 2)).join(' ').toStdString(),
            "a7 plum b2 apple c9 pear");

  will_name(folder / "fruit.onnx");
  choose_in_file_menu("Export as ONNX…");
  finish();

  // The model must give the same probabilities. It takes the features in order, with sand as 1.
  will_choose("Loss", "None", "Import…");
  will_name(folder / "imported.yaml");
  drop(folder / "fruit.onnx");
  ASSERT_EQ(window.document().path(), folder / "imported.yaml");
  will_answer("Predict…");
  will_choose("Block", "result_2", "Go on");
  will_name(folder / "again.csv");
  drop(folder.write("numbers.csv", "7.5,1,750\n1.5,0,150\n4.5,1,450\n"));
  finish();
  const std::vector<QStringList> again = rows_in(folder / "again.csv");
  ASSERT_EQ(again.size(), 4);
  for (int row = 1; row <= 3; ++row) {
    for (int kind = 0; kind < 3; ++kind)
      EXPECT_NEAR(again[row][kind].toDouble(), answers[row][2 + kind].toDouble(), 1e-5);
  }
}

TEST_F(Analyst, PredictsANumberInItsOwnUnitsAndLosesNoFile) {
  const std::filesystem::path table = folder.write("fruit.csv", fruit_table());
  const std::filesystem::path input = folder.write("new.csv", "size,kind,soil\n4.5,pear,sand\n");
  const auto predict_to = [&](const std::filesystem::path& file) {
    will_name(input);
    will_name(file);
    finish("Ctrl+P");
  };
  will_name(table);
  will_learn("weight");
  choose_in_file_menu("New from a table…");
  predict_to(folder / "answers.csv");
  EXPECT_TRUE(contains(label("notice"), "untrained"));
  EXPECT_FALSE(std::filesystem::exists(folder / "answers.csv"));

  finish("Ctrl+F5");
  predict_to(folder / "answers.csv");
  const std::vector<QStringList> answers = rows_in(folder / "answers.csv");
  EXPECT_EQ(answers.at(0).join(',').toStdString(), "weight");
  EXPECT_NEAR(answers.at(1)[0].toDouble(), 450, 15);

  // As if the file dialog's own question had been answered with yes.
  const std::filesystem::path notes = folder.write("notes.csv", "mine\n");
  for (const std::filesystem::path& file : {table, input, notes}) {
    const std::string before = read_file(file);
    window.session().run().send(live::order::Predict{.inputs = {{"data", {input}}}, .file = {file}});
    window.session().run().send(live::order::ExportOnnx{{file}});
    finish();
    EXPECT_EQ(read_file(file), before);
  }
}

TEST_F(Analyst, GetsANetworkForAFolderOfImages) {
  for (int index = 0; index < 20; ++index) {
    const std::filesystem::path kind = folder / "paints" / (index % 2 == 0 ? "blue" : "red");
    std::filesystem::create_directories(kind);
    QImage image(10 + index, 12, QImage::Format_RGB32);
    image.fill(index % 2 == 0 ? QColor(index, 40, 220) : QColor(220, 40, index));
    image.save((kind / fmt::format("{}.png", index)).c_str());
  }
  will_answer("Add a network");
  drop(folder / "paints");
  ASSERT_TRUE(revision().problems.empty()) << revision().problems[0].cause;
  EXPECT_TRUE(contains(label("data summary"), "2 classes: [blue, red]"));
  window.session().run().run(20);
  finish();
  finish("F6");
  EXPECT_EQ(label("net/loss.accuracy"), "1");
}

TEST_F(Analyst, GetsANetworkForAFolderOfSounds) {
  if (!QLibrary("sndfile", 1).load()) GTEST_SKIP() << "libsndfile is not installed";
  for (const int rate : {8000, 44100}) {
    const std::string tones = fmt::format("tones-{}", rate);
    for (int index = 0; index < 20; ++index) {
      const std::string kind = tones + (index % 2 == 0 ? "/high" : "/low");
      std::filesystem::create_directories(folder / kind);
      folder.write(fmt::format("{}/{}.wav", kind, index),
                   wav_of_a_tone((index % 2 == 0 ? 2000 : 300) + index, rate * (10 + index) / 200, rate));
    }
    will_answer("Add a network");
    drop(folder / tones);
    ASSERT_TRUE(revision().problems.empty()) << revision().problems[0].cause;
    EXPECT_EQ(revision().model->find_block("data.features")->shape, (Shape{10, 15, 40}));
    EXPECT_EQ(source_of("net/last", 1), "data.lengths");
    window.session().run().run(20);
    finish();
    finish("F6");
    EXPECT_EQ(label("net/loss.accuracy"), "1");
    will_answer("Predict…");
    will_name(folder / (tones + ".csv"));
    drop(folder.write("new.wav", wav_of_a_tone(305, rate / 10, rate)));
    finish();
    EXPECT_TRUE(rows_in(folder / (tones + ".csv")).at(1).contains("low"));
    keep_picture(window, "trained");
    finish("Ctrl+W");
  }
}

TEST_F(Analyst, GetsANetworkForJsonLines) {
  std::string lines;
  for (int row = 0; row < 60; ++row)
    lines +=
        fmt::format(R"({{"kind": "{}", "at": [{}.{}, 0.{}], "tree": {{"age": {}}}}})"
                    "\n",
                    fruit_kinds[row % 3], 3 * (row % 3), row % 7, row % 5, row == 4 ? "null" : std::to_string(row % 4));
  will_learn("kind");
  drop(folder.write("fruit.jsonl", lines));
  ASSERT_TRUE(revision().problems.empty()) << revision().problems[0].cause;
  EXPECT_TRUE(contains(label("data summary"), "60 rows and 4 columns"));
  finish("Ctrl+F5");
  finish("F6");
  EXPECT_EQ(label("net/loss.accuracy"), "1");
}

TEST_F(Analyst, ReadsTheWholeBreadcrumbBesideAnObserver) {
  for (const char* name : {"A rather long name for a project", "Short"}) {
    open(fmt::format("name: {}\n", name) + R"(nodes:
  network: {type: Group, nodes: {wave: {type: Wave}}}
editor:
  view: network
  observers:
    Wave: {kind: plot, blocks: [network/wave.features], dock: right, size: [480, 440]}
)");
    QTest::qWait(20);
    keep_picture(window, name);
    for (const char* crumb : {"crumb 0", "crumb 1"}) EXPECT_GE(shown(crumb).width(), shown(crumb).sizeHint().width());
    EXPECT_EQ(shown<QToolButton>("crumb 1").text(), "network");
  }
}

TEST_F(Analyst, ChoosesColumnsFromAMenuAndThenAddsANetwork) {
  open("nodes: {}\n");
  will_learn("weight", "Only the Dataset");
  drop(folder.write("fruit.csv", fruit_table()));
  EXPECT_EQ(window.document().path(), folder / "project.yaml");
  click(shown("columns for target_column"));
  choose_in_menu("kind");
  click(shown("columns for skip_columns"));
  choose_in_menu("weight");
  EXPECT_TRUE(contains(text(), "target_column: kind, skip_columns: [id, picked, weight]"));
  EXPECT_EQ(shown("column weight").findChildren<QLabel*>().last()->text(), "left out");
  const std::string before = text();
  click(shown("add a network"));
  EXPECT_EQ(revision().model->find_block("net/out.output")->shape, (Shape{32, 3}));
  press("Ctrl+Z");
  EXPECT_EQ(text(), before);
}

TEST_F(Analyst, KeepsOddColumnNamesAsText) {
  for (const std::string name : {"null", "a, b: [c] #d", "<b>&x", "'", "2", "class_id"}) {
    std::string table = fmt::format("x,x,\"{}\",y\n", name);
    for (int row = 0; row < 40; ++row) table += fmt::format("{}.5,{}.25,{},{}.1\n", row, row % 7, row % 2 * 4 - 1, row);
    will_learn(QString::fromStdString(name.substr(0, 2)));
    drop(folder.write("odd: #1.csv", table));
    ASSERT_FALSE(revision().has_errors()) << text() << revision().problems[0].cause;
    EXPECT_TRUE(contains(label("data summary"), "2 classes: [-1, 3]")) << text();
    finish("Ctrl+W");
  }
}

TEST_F(Analyst, IsToldOfDataThatCannotBeReadHere) {
  open("nodes:\n  data: {type: Dataset, file: elsewhere.csv, target_column: kind}\n");
  click(title_of("data"));
  click(shown("columns for target_column"));
  const QList<QAction*> entries = qobject_cast<QMenu*>(QApplication::activePopupWidget())->actions();
  ASSERT_EQ(entries.size(), 1);
  EXPECT_FALSE(entries[0]->isEnabled());
  press("Escape");
  const std::string before = text();
  will_answer("Close");
  drop(folder.write("paper.pdf", std::string("%PDF-1.4\n\0\1\2\0\0\0\3", 16)));
  EXPECT_EQ(text(), before);
}

TEST_F(Analyst, ResumesADroppedCheckpoint) {
  window.files().load(folder.write("xor.yaml", read_file(sample_path("xor"))));
  finish("F10");
  window.session().run().save_checkpoint(folder / "xor.safetensors");
  finish("F10");
  will_answer("Resume the run");
  drop(folder / "xor.safetensors");
  finish();
  EXPECT_EQ(snapshot().steps, 1);
  finish("Ctrl+W");
  drop(folder / "xor.safetensors");
  finish();
  EXPECT_EQ(window.document().path(), folder / "xor.yaml");
  EXPECT_EQ(snapshot().steps, 1);
}

TEST_F(Analyst, MendsAProjectWithTheFixesOfItsProblems) {
  folder.write("fruit.csv", fruit_table());
  open(R"(nodes:
  data: {type: Dataset, file: fruit.csv, target_column: knid, skip_columns: [id, picked], batch: 8}
  hidden: {type: Dense, units: 8, activation: tanh, inputs: data}  # mine
  out: {type: Dense, units: 2, inputs: hidden}
  loss: {type: Loss, inputs: [out, data.targets]}
)");
  take_fix("Change 'knid' to 'kind'");
  take_fix("Fill in missing values with the mean", 2);
  click(title_of("loss"));
  keep_picture(window, "fix");
  take_fix("Give 'out' 3 units and use softmax_cross_entropy");
  take_fix("Put the layers and the loss in a Network");
  EXPECT_TRUE(revision().problems.empty());
  EXPECT_EQ(source_of("network/hidden", 0), "data.features");
  EXPECT_TRUE(contains(text(), "# mine"));
}

TEST_F(Analyst, MendsMisspeltNames) {
  const std::string right =
      "seed: 1\nnodes:\n  data: {type: Wave}\n"
      "  layer: {type: Dense, units: 2, activation: tanh, inputs: data.targets}  # mine\n";
  for (const auto& [meant, typed] : std::map<std::string, std::string>{{"seed", "sede"},
                                                                       {"Dense", "Dnese"},
                                                                       {"units", "unit"},
                                                                       {"tanh", "tahn"},
                                                                       {"data.targets", "dtaa.targets"},
                                                                       {"targets", "targtes"}}) {
    open(std::string(right).replace(right.find(meant), meant.size(), typed));
    const std::string source = meant == "targets" ? "data." : "";
    take_fix(fmt::format("Change '{0}{1}' to '{0}{2}'", source, typed, meant));
    EXPECT_EQ(text(), "format: 1\n" + right);
  }
}

}  // namespace
}  // namespace ganglion::test
