#include "gui/dialogs.hpp"

#include <QBuffer>
#include <QDialog>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>

#include "gui/document.hpp"
#include "gui/widgets.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

std::optional<std::filesystem::path> chosen_in(QFileDialog& dialog) {
  dialog.resize(820, 520);
  if (dialog.exec() != QDialog::Accepted || dialog.selectedFiles().isEmpty()) return std::nullopt;
  return QFile::encodeName(dialog.selectedFiles().constFirst()).toStdString();
}

}  // namespace

std::filesystem::path folder_for(const Document& document) {
  return document.has_file() ? document.path().parent_path() : working_folder();
}

std::optional<std::filesystem::path> ask_what_to_open(QWidget* parent, const QString& title, const QString& filter,
                                                      const std::filesystem::path& folder) {
  QFileDialog dialog(parent, title, qt(folder.string()), (filter.isEmpty() ? "" : filter + ";;") + "All files (*)");
  dialog.setFileMode(QFileDialog::ExistingFile);
  return chosen_in(dialog);
}

std::optional<std::filesystem::path> ask_where_to_save(QWidget* parent, const QString& title, const QString& kind,
                                                       const QString& suffix, const std::filesystem::path& proposal) {
  QFileDialog dialog(parent, title, qt(proposal.parent_path().string()), QString("%1 (*.%2)").arg(kind, suffix));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  dialog.selectFile(qt(proposal.filename().string()));
  return chosen_in(dialog);
}

std::optional<std::filesystem::path> ask_for_folder(QWidget* parent, const QString& title,
                                                    const std::filesystem::path& folder) {
  QFileDialog dialog(parent, title, qt(folder.string()));
  dialog.setFileMode(QFileDialog::Directory);
  return chosen_in(dialog);
}

int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& answers, QWidget* fields) {
  QDialog dialog(parent);
  dialog.setWindowTitle("Ganglion");
  QBoxLayout* layout = lay_out_panel(dialog, QBoxLayout::TopToBottom, {20, 18, 20, 16}, 10);
  layout->addWidget(plain_label(question, "strong"));
  QLabel* explanation = plain_label(detail);
  explanation->setTextInteractionFlags(Qt::TextSelectableByMouse);
  explanation->setMinimumWidth(420);
  layout->addWidget(explanation);
  if (fields != nullptr) layout->addWidget(fields);
  if (fields != nullptr) fields->show();
  auto* buttons = new QHBoxLayout;
  layout->addSpacing(6);
  layout->addLayout(buttons);
  buttons->addStretch();
  for (int index = 0; index < answers.size(); ++index) {
    auto* button = new QPushButton(answers[index]);
    set_look(*button, index == 0 ? "primary" : "");
    QObject::connect(button, &QPushButton::clicked, &dialog, [&dialog, index] { dialog.done(index + 1); });
    buttons->addWidget(button);
  }
  const int answer = dialog.exec();
  if (fields != nullptr) fields->setParent(nullptr);
  return answer > 0 ? answer - 1 : static_cast<int>(answers.size()) - 1;
}

bool attempt(QWidget* parent, const QString& failure, const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    ask(parent, failure, error.what(), {"Close"});
    return false;
  }
}

std::string png_of(const QPixmap& picture) {
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  picture.save(&buffer, "PNG");
  return buffer.data().toStdString();
}

}  // namespace ganglion::gui
