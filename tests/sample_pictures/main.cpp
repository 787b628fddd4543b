// Draws the welcome page's pictures: it runs each sample for a while, and paints its first observers side by side.
//   sample_pictures SECONDS SAMPLE...
#include <QApplication>
#include <QEventLoop>
#include <cstdio>
#include <set>

#include "editing/editor_section.hpp"
#include "gui/observers/observer.hpp"
#include "gui/samples.hpp"
#include "gui/session.hpp"
#include "gui/theme.hpp"
#include "gui/window/sample_tile.hpp"
#include "gui/words.hpp"
#include "nodes/registry.hpp"

namespace ganglion::gui {
namespace {

bool is_plot(const Observer& observer) { return observer.kind->name == "plot"; }

// Curves look alike, so they come last.
std::vector<Observer> observers_to_draw(const Document& document) {
  const std::set<std::string_view> left_out{"matrix", "bars", "keys", "drawing"};
  std::vector<Observer> observers;
  for (const yaml::Entry& entry : document.section().observers) {
    Observer observer = read_observer(entry.value, *document.revision()->model);
    // Nobody presses the keys, so only the picture above them shows anything.
    if (observer.problem.empty() && observer.kind->name == "keys" && observer.blocks.size() == 2) {
      yaml::Value picture = yaml::Value::map(true);
      picture.set("kind", yaml::Value::scalar("picture"));
      picture.set("blocks", editing::list_of({observer.blocks[1]}));
      observer = read_observer(picture, *document.revision()->model);
    }
    if (observer.problem.empty() && !left_out.contains(observer.kind->name)) observers.push_back(std::move(observer));
  }
  std::ranges::stable_sort(observers, {}, is_plot);
  observers.resize(std::min<std::size_t>(observers.size(), 2));
  return observers;
}

void paint_text(QPainter& painter, const QRectF& rect, const Sight& sight) {
  const QString lines = qt(sight.observer.kind->csv(sight)).section('\n', 1).remove('"').replace("¶", " ").simplified();
  painter.setFont(drawing_font(10));
  painter.setPen(theme().text);
  painter.drawText(rect, Qt::TextWordWrap,
                   shortened(lines.right(170).section(' ', 1), painter.font(), rect.width(), 6));
}

bool draw_sample(const std::filesystem::path& sample, int seconds) {
  Document document(standard_nodes());
  Session session(document);
  document.start_with(Project::open(sample), false);
  const std::vector<Observer> observers = observers_to_draw(document);
  if (document.revision()->has_errors() || observers.empty()) return false;
  live::Watch watch;
  for (const Observer& observer : observers) watch.include(observer.watch());
  session.set_watch(&session, watch);
  session.run().set_speed_limit(0);
  session.wait();
  session.run().run(document.revision()->graph().steps.value_or(1000));
  QEventLoop loop;
  QTimer::singleShot(1000 * seconds, &loop, &QEventLoop::quit);
  QObject::connect(&session, &Session::refreshed, &loop, [&] {
    if (!session.run().will_run()) loop.quit();
  });
  loop.exec();
  session.run().pause();
  session.wait();

  QImage image(2 * SampleTile::picture_size, QImage::Format_RGB32);
  image.setDevicePixelRatio(2);
  image.fill(theme().canvas);
  QPainter painter(&image);
  const double width = (SampleTile::picture_size.width() - 6.0) / static_cast<double>(observers.size());
  for (int index = 0; index < std::ssize(observers); ++index) {
    const QRectF rect(6 + index * width, 5, width - 6, SampleTile::picture_size.height() - 10);
    const Sight sight{observers[index], document.revision()->model, session.snapshot()};
    painter.save();
    sight.observer.kind->paint != nullptr ? paint_sight(painter, {rect, true}, sight)
                                          : paint_text(painter, rect, sight);
    painter.restore();
  }
  painter.end();
  // With five bits a colour the file is much smaller.
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) image.setPixel(x, y, image.pixel(x, y) & 0xfff8f8f8);
  }
  return image.save(qt(picture_of_sample(sample).string()), "PNG", 0);
}

}  // namespace
}  // namespace ganglion::gui

int main(int count, char** words) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(count, words);
  ganglion::gui::apply_theme(true);
  int status = 0;
  for (int index = 2; index < count; ++index) {
    if (ganglion::gui::draw_sample(std::filesystem::absolute(words[index]), QByteArray(words[1]).toInt())) continue;
    std::fprintf(stderr, "cannot draw %s\n", words[index]);
    status = 1;
  }
  return status;
}
