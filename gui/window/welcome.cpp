#include "gui/window/welcome.hpp"

#include <QFileInfo>
#include <QLabel>
#include <QPushButton>

#include "base/error.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

constexpr int start_width = 230;
constexpr int margin = 36;
constexpr int gap = 12;

}  // namespace

Welcome::Welcome(ProjectFiles& files, const Registry& registry) : files_(files), registry_(registry) {
  setObjectName("welcome");
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  auto* page = new QWidget;
  QBoxLayout* columns = lay_out_panel(*page, QBoxLayout::LeftToRight, {margin, margin, margin, margin}, margin);
  columns->setSizeConstraint(QLayout::SetNoConstraint);
  auto* samples = new QVBoxLayout;
  columns->addStretch();
  columns->addLayout(make_start_column());
  columns->addLayout(samples);
  columns->addStretch();
  samples->setSpacing(gap);
  samples->addLayout(grid_);
  samples->addStretch();
  grid_->setSpacing(gap);
  setWidget(page);
}

QLayout* Welcome::make_start_column() {
  auto* column = new QVBoxLayout;
  column->setSpacing(8);
  auto* logo = new QLabel;
  logo->setPixmap(
      icon(Icon::logo, []() -> const QColor& { return theme().accent; }).pixmap(QSize(56, 56), devicePixelRatio()));
  column->addWidget(logo);
  column->addWidget(plain_label("Ganglion", "title"));
  QLabel* motto = plain_label("Wire a neural system, run it, and watch inside it live.", "faint");
  motto->setFixedWidth(start_width);
  column->addWidget(motto);
  column->addSpacing(12);
  auto* start = new QPushButton("New project");
  auto* open = new QPushButton("Open…");
  start->setObjectName("new project");
  set_look(*start, "primary");
  connect(start, &QPushButton::clicked, this, [this] { files_.start_new(); });
  connect(open, &QPushButton::clicked, this, [this] { files_.open(); });
  column->addWidget(start);
  column->addWidget(open);
  column->addSpacing(12);
  column->addLayout(recent_);
  recent_->setSpacing(2);
  column->addStretch();
  return column;
}

void Welcome::add_samples() {
  std::vector<SampleTile*> tiles;
  for (const std::filesystem::path& path : sample_files()) {
    try {
      SampleTile* tile = tiles.emplace_back(new SampleTile(path, registry_));
      connect(tile, &QAbstractButton::clicked, this, [this, path] { files_.open_sample(path); });
    } catch (const InputError&) {
      // A broken file in the folder is no sample.
    }
  }
  // The manual's first network, and then from small to large. A topic stands where its first sample would.
  std::ranges::stable_sort(tiles, {}, [](const SampleTile* tile) {
    return std::tuple(tile->objectName() != "xor", tile->topic().isEmpty(), tile->nodes());
  });
  for (SampleTile* tile : tiles) {
    auto topic = std::ranges::find(topics_, tile->topic(), &Topic::name);
    if (topic == topics_.end()) {
      QLabel* heading = plain_label(tile->topic().isEmpty() ? "More samples" : tile->topic(), "name");
      heading->setObjectName("topic");
      heading->setWordWrap(false);
      heading->setContentsMargins(0, topics_.empty() ? 0 : gap, 0, 0);
      topic = topics_.insert(topic, {tile->topic(), heading, {}});
    }
    topic->tiles.push_back(tile);
  }
  lay_out_tiles();
}

void Welcome::lay_out_tiles() {
  if (topics_.empty()) return;
  const int across = std::clamp((width() - start_width - 3 * margin) / (topics_[0].tiles[0]->width() + gap), 1, 4);
  if (std::exchange(across_, across) == across) return;
  while (grid_->count() > 0) delete grid_->takeAt(0);
  int row = 0;
  for (const Topic& topic : topics_) {
    grid_->addWidget(topic.heading, row++, 0, 1, across);
    for (int index = 0; index < std::ssize(topic.tiles); ++index)
      grid_->addWidget(topic.tiles[index], row + index / across, index % across);
    row += (static_cast<int>(topic.tiles.size()) + across - 1) / across;
  }
}

void Welcome::showEvent(QShowEvent* /*event*/) {
  if (topics_.empty()) add_samples();
  clear_layout(*recent_);
  for (const QString& file : recent_files()) {
    if (recent_->count() == 0) recent_->addWidget(plain_label("RECENT", "heading"));
    auto* link = new QToolButton;
    link->setText(
        as_menu_text(fontMetrics().elidedText(QFileInfo(file).fileName(), Qt::ElideMiddle, start_width - 16)));
    link->setToolTip(as_tip(file));
    set_look(*link, "link");
    connect(link, &QToolButton::clicked, this, [this, file] { files_.open(file.toStdString()); });
    recent_->addWidget(link);
  }
}

void Welcome::resizeEvent(QResizeEvent* event) {
  lay_out_tiles();
  QScrollArea::resizeEvent(event);
}

}  // namespace ganglion::gui
