#include "gui/theme.hpp"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QToolTip>
#include <algorithm>
#include <array>
#include <map>

#include "gui/style.hpp"

namespace ganglion::gui {
namespace {

const Theme dark_theme{.is_dark = true,
                       .window = 0x1d2026,
                       .panel = 0x252930,
                       .field = 0x191c21,
                       .border = 0x3a404b,
                       .text = 0xe3e6eb,
                       .faint = 0x9aa3b1,
                       .accent = 0x5aa2ff,
                       .canvas = 0x16181d,
                       .card = 0x2b3039,
                       .wire = 0x8892a3,
                       .error = 0xff7470,
                       .warning = 0xf0b849};
const Theme light_theme{.is_dark = false,
                        .window = 0xe9ecf0,
                        .panel = 0xfafbfc,
                        .field = 0xffffff,
                        .border = 0xc9cfd8,
                        .text = 0x1e232b,
                        .faint = 0x606a79,
                        .accent = 0x1a6ae0,
                        .canvas = 0xf1f3f6,
                        .card = 0xffffff,
                        .wire = 0x7d8797,
                        .error = 0xcc2e2a,
                        .warning = 0x9a6500};
const Theme* current = &dark_theme;

constexpr const char* style_sheet = R"(
QMainWindow::separator { background: $window; width: 5px; height: 5px; }
QMenuBar { background: $window; padding: 2px 4px; }
QMenuBar::item { padding: 4px 9px; border-radius: 4px; }
QMenuBar::item:selected { background: $hover; }
QMenu { background: $panel; border: 1px solid $border; padding: 4px; }
QMenu::item { padding: 5px 22px 5px 10px; border-radius: 4px; }
QMenu::item:selected { background: $chosen; }
QMenu::item:disabled { color: $dim; }
QMenu::separator { height: 1px; background: $border; margin: 4px 6px; }
QToolBar { background: $window; border: none; padding: 3px 6px 6px 6px; spacing: 3px; }
QToolBar::separator { background: $border; width: 1px; margin: 5px 7px; }
QToolButton { border: none; border-radius: 5px; padding: 4px 6px; }
QToolButton:hover { background: $hover; }
QToolButton:pressed, QToolButton:checked { background: $chosen; }
QToolButton::menu-indicator { image: none; }
QToolButton[look="small"] { padding: 2px; }
QToolButton[look="small"]:checked:!hover { background: none; }
QToolButton[look="tight"] { padding: 0 2px; }
QToolButton[look="link"] { color: $accent; padding: 2px 0; }
QToolButton[look="here"] { font-weight: 600; }
QToolButton[look="primary"], QPushButton[look="primary"] { background: $accent; color: $field; border: none; font-weight: 600; }
QPushButton { background: $card; border: 1px solid $border; border-radius: 5px; padding: 6px 14px; }
QPushButton:hover, QPushButton:focus { border-color: $accent; }
QPushButton[look="fix"] { color: $accent; font-size: 12px; padding: 3px 8px; text-align: left; }
QPushButton:disabled { color: $dim; }
QLineEdit { background: $field; border: 1px solid $border; border-radius: 4px; padding: 3px 5px; }
QLineEdit:focus { border-color: $accent; }
QLineEdit[look="wrong"] { border-color: $error; }
QLineEdit[look="name"] { font-size: 15px; font-weight: 600; padding: 2px 0; }
QLineEdit[look="name"]:!focus:!hover { background: transparent; border-color: transparent; }
QLabel[look="faint"] { color: $faint; }
QLabel[look="detail"] { color: $faint; font-size: 12px; }
QLabel[look="name"] { font-size: 15px; font-weight: 600; padding: 3px 0; }
QLabel[look="wrong"] { color: $error; }
QLabel[look="doubtful"] { color: $warning; }
QLabel[look="strong"] { font-weight: 600; }
QLabel[look="heading"] { color: $faint; font-size: 11px; font-weight: 600; padding-top: 8px; }
QLabel[look="title"] { font-size: 30px; font-weight: 700; }
QLabel[look="help"] { color: $faint; border-top: 1px solid $border; padding: 6px 8px; font-size: 12px; }
QLabel[look="notice"], QLabel[look="alarm"] { background: $card; border: 1px solid $accent; border-radius: 6px; }
QLabel[look="alarm"] { border-color: $error; }
QWidget[look="panel"], QScrollArea, QTreeView, QListView, QTableView, QPlainTextEdit { background: $panel; border: none; }
QPlainTextEdit[look="code"] { background: $field; font-family: "$code"; font-size: 13px; }
QWidget[look="popup"] { background: $panel; border: 1px solid $border; }
QTreeView, QListView { outline: none; }
QTreeView::item { padding: 2px 0; }
QHeaderView, QHeaderView::section, QTableCornerButton::section { background: $panel; color: $faint; border: none; }
QHeaderView::section { padding: 3px 5px; }
QTabWidget::pane { border: none; }
QSplitter::handle { background: $window; }
QSlider::groove { height: 4px; background: $border; border-radius: 2px; }
QSlider::sub-page { background: $accent; border-radius: 2px; }
QSlider::handle { background: $accent; width: 14px; margin: -5px 0; border-radius: 7px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { background: $window; color: $faint; padding: 6px 11px; border: none; }
QTabBar::tab:selected { background: $panel; color: $text; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $border; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 6px; }
QScrollBar::handle:horizontal { min-height: 6px; min-width: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QToolTip { background: $card; color: $text; border: 1px solid $border; padding: 4px; }
)";

QPalette palette_of(const Theme& t) {
  QPalette palette(t.card, t.window);
  using enum QPalette::ColorRole;
  for (const auto role : {WindowText, Text, ButtonText, ToolTipText, HighlightedText}) {
    palette.setColor(role, t.text);
    palette.setColor(QPalette::Disabled, role, mix(t.faint, t.window, 0.4));
  }
  palette.setColor(Base, t.field);
  palette.setColor(AlternateBase, t.panel);
  palette.setColor(ToolTipBase, t.card);
  palette.setColor(PlaceholderText, mix(t.faint, t.field, 0.25));
  palette.setColor(Highlight, mix(t.panel, t.accent, 0.3));
  palette.setColor(Link, t.accent);
  return palette;
}

}  // namespace

QColor Theme::series(int index) const {
  static constexpr std::array<QRgb, 8> on_dark{0x5aa2ff, 0xffa14a, 0x4fd0a0, 0xe87ac8,
                                               0xb49aff, 0xe6d25a, 0x52cfe6, 0xa5b0c2};
  static constexpr std::array<QRgb, 8> on_light{0x1a6ae0, 0xdd7208, 0x119467, 0xc23d9b,
                                                0x7654dd, 0xa08a00, 0x0b93ad, 0x66728a};
  return (is_dark ? on_dark : on_light)[index % on_dark.size()];
}

QColor Theme::category(const std::string& name) const {
  static const std::array<std::string, 7> names{"Layers", "Worlds", "Sources", "Agents", "Structure", "Time", "Maths"};
  // There are no more colours that are easy to tell apart, so these share with categories that they seldom meet.
  static const std::map<std::string, std::string> alike{
      {"Neurons", "Layers"}, {"Spike sources", "Sources"}, {"Spiking", "Agents"}, {"Synapses", "Agents"}};
  return series(
      static_cast<int>(std::ranges::find(names, alike.contains(name) ? alike.at(name) : name) - names.begin()));
}

const Theme& theme() { return *current; }

void apply_theme(bool dark) {
  current = dark ? &dark_theme : &light_theme;
  const Theme& t = theme();
  if (!qApp->property("has_our_style").toBool()) {
    qApp->setProperty("has_our_style", true);
    QApplication::setStyle(make_style());
    QFont font = QApplication::font();
    if (QFontDatabase::hasFamily("Inter")) font.setFamily("Inter");
    font.setPixelSize(13);
    QApplication::setFont(font);
  }
  QApplication::setPalette(palette_of(t));
  QToolTip::setPalette(palette_of(t));
  QString sheet = style_sheet;
  for (const auto& [name, colour] :
       std::initializer_list<std::pair<const char*, QColor>>{{"$window", t.window},
                                                             {"$panel", t.panel},
                                                             {"$field", t.field},
                                                             {"$border", t.border},
                                                             {"$text", t.text},
                                                             {"$faint", t.faint},
                                                             {"$accent", t.accent},
                                                             {"$card", t.card},
                                                             {"$error", t.error},
                                                             {"$warning", t.warning},
                                                             {"$hover", mix(t.window, t.text, 0.1)},
                                                             {"$chosen", mix(t.panel, t.accent, 0.3)},
                                                             {"$dim", mix(t.faint, t.window, 0.4)}}) {
    sheet.replace(name, colour.name());
  }
  qApp->setStyleSheet(sheet.replace("$code", QFontInfo(code_font()).family()));
}

QColor mix(const QColor& from, const QColor& to, double share) {
  const auto between = [&](int a, int b) { return qRound(a + (b - a) * share); };
  return {between(from.red(), to.red()), between(from.green(), to.green()), between(from.blue(), to.blue())};
}

QColor with_alpha(QColor colour, double alpha) {
  colour.setAlphaF(static_cast<float>(alpha));
  return colour;
}

QFont drawing_font(int pixels, QFont::Weight weight) {
  QFont font = QApplication::font();
  font.setPixelSize(pixels);
  font.setWeight(weight);
  font.setHintingPreference(QFont::PreferVerticalHinting);  // widths must not change with the zoom
  return font;
}

QFont code_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setStyleHint(QFont::Monospace);
  font.setPixelSize(12);
  return font;
}

}  // namespace ganglion::gui
