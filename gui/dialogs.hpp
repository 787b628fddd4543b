#pragma once

#include <QPixmap>
#include <QWidget>
#include <filesystem>
#include <functional>
#include <optional>

namespace ganglion::gui {

class Document;

// Where a file that belongs to the project would be looked for.
std::filesystem::path folder_for(const Document& document);

// Empty if the user cancels.
std::optional<std::filesystem::path> ask_what_to_open(QWidget* parent, const QString& title, const QString& filter,
                                                      const std::filesystem::path& folder);
std::optional<std::filesystem::path> ask_where_to_save(QWidget* parent, const QString& title, const QString& kind,
                                                       const QString& suffix, const std::filesystem::path& proposal);

std::optional<std::filesystem::path> ask_for_folder(QWidget* parent, const QString& title,
                                                    const std::filesystem::path& folder);

// The index of the answer. The first is the default, and closing the box gives the last. `fields` stay the caller's.
int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& answers,
        QWidget* fields = nullptr);

// Shows what `action` throws. Returns whether it went well.
bool attempt(QWidget* parent, const QString& failure, const std::function<void()>& action);

std::string png_of(const QPixmap& picture);

}  // namespace ganglion::gui
