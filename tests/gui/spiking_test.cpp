#include <QApplication>

#include "gui/code/code_editor.hpp"
#include "gui/observers/observer.hpp"
#include "gui/theme.hpp"
#include "tests/gui/user.hpp"

namespace ganglion::test {
namespace {

// Neuron 2 fires in every step, and neuron 7 in every fourth.
const std::string two_populations = R"(nodes:
  cells:
    type: Equations
    code: |
      v = arange(10)[None, :] * 100 + step
      fired = (v - step == 200) + (v - step == 700) * (step % 4 == 3)
    outputs: [fired, v]
  rate: {type: FiringRate, inputs: cells, sizes: [5, 5]}
  syn:
    type: Synapses
    units: 257
    inputs: {pre: cells}
    projections:
      up: {from: [0, 1], to: [255, 257], probability: 1, weight: 3}
    traces: {recent: 20}
    on_pre: |
      recent += 1
)";

class Spiking : public User {
 protected:
  gui::Sight sight_after(int steps, const std::string& description) {
    const std::shared_ptr<const Model> model = revision().model;
    const gui::Observer observer = gui::read_observer(yaml::parse(description), *model);
    window.session().set_watch(&window, observer.watch());
    window.session().run().run(steps);
    window.session().wait();
    return {observer, model, window.session().snapshot()};
  }
};

TEST_F(Spiking, ARasterDrawsEachPopulationInItsColour) {
  open(two_populations);
  const gui::Sight sight = sight_after(20, "{kind: spikes, blocks: cells.fired, last: 8}");
  QImage picture(80, 100, QImage::Format_RGB32);
  picture.fill(Qt::black);
  QPainter painter(&picture);
  gui::paint_sight(painter, {picture.rect(), true}, sight);
  for (int column = 0; column < 8; ++column) {
    for (int neuron = 0; neuron < 10; ++neuron) {
      const QColor wanted = neuron == 2                      ? gui::theme().series(0)
                            : neuron == 7 && column % 4 == 3 ? gui::theme().series(1)
                                                             : QColor(Qt::black);
      EXPECT_EQ(picture.pixel(10 * column + 5, 10 * neuron + 5), wanted.rgb()) << column << ", " << neuron;
    }
  }
}

TEST_F(Spiking, ObserversExportWhatTheyShow) {
  open(two_populations);
  const auto csv = [&](const std::string& description) {
    const gui::Sight sight = sight_after(8, description);
    return sight.why_blank().isEmpty() ? sight.observer.kind->csv(sight) : sight.why_blank().toStdString();
  };
  EXPECT_EQ(csv("{kind: spikes, blocks: cells.fired, first: 3}"), "step,neuron\n4,7\n8,7\n");
  EXPECT_EQ(csv("{kind: plot, blocks: cells.v, indices: [9], last: 2}"),
            "block,first_step,last_step,mean,least,most\ncells.v[9],15,15,914,914,914\ncells.v[9],16,16,915,915,915\n");
  EXPECT_TRUE(contains(csv("{kind: connections, blocks: syn.matrix}"), "0,0,254,255,1.5\n0,0,256,256,3\n1,1,0,1,0\n"));
  EXPECT_TRUE(contains(csv("{kind: spikes, blocks: cells.v}"), "holds values other than 0 and 1"));
  EXPECT_TRUE(contains(csv("{kind: plot, blocks: cells.v, indices: [10]}"), "has no index 10"));
}

TEST_F(Spiking, AGroupsOutputIsObservedUnderItsOwnName) {
  open("nodes: {part: {type: Group, outputs: {twice: inner}, nodes: {inner: {type: Expression, formula: 2 * step}}}}");
  const gui::Sight sight = sight_after(3, "{kind: plot, blocks: part.twice, last: 2}");
  ASSERT_EQ(sight.why_blank().toStdString(), "");
  EXPECT_EQ(sight.observer.kind->csv(sight),
            "block,first_step,last_step,mean,least,most\npart.twice,2,2,2,2,2\npart.twice,3,3,4,4,4\n");
}

TEST_F(Spiking, AHugeListOfConnectionsIsNotObserved) {
  const auto huge = editing::make_revision(project_of(R"(nodes:
  cells: {type: Constant, shape: [1, 10000]}
  syn: {type: Synapses, units: 10000, probability: 0.5, inputs: cells}
)"),
                                           window.document().registry());
  const auto problem = [&](const char* text) { return gui::read_observer(yaml::parse(text), *huge->model).problem; };
  EXPECT_TRUE(contains(problem("{kind: histogram, blocks: syn.weights}"), "observe 'syn.matrix' instead"));
  EXPECT_EQ(problem("{kind: connections, blocks: syn.matrix}"), "");
}

TEST_F(Spiking, SynapsesAreEditedAsText) {
  open(two_populations);
  double_click(title_of("syn"));
  auto& editor = shown<gui::CodeEditor>("code");
  editor.setFocus();
  ASSERT_TRUE(editor.find("recent += 1"));
  type("weight += 2");
  press("Ctrl+Return");
  EXPECT_TRUE(contains(text(), "weight += 2"));
  EXPECT_FALSE(revision().has_errors());
}

TEST_F(Spiking, NewSynapsesStartWithoutTheExampleOfEquations) {
  open("nodes: {}\n");
  double_click(QPoint(50, 50));
  pick("Synapses");
  EXPECT_TRUE(contains(text(), "{type: Synapses}"));
}

}  // namespace
}  // namespace ganglion::test
