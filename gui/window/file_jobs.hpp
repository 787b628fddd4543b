// What the window does with a user's data, models and checkpoints. Each asks what it needs to know, does nothing if the
// user cancels, and may throw an InputError.
#pragma once

#include <filesystem>
#include <optional>

namespace ganglion::gui {

class MainWindow;

// Whatever suits the file and the project, as for a drop.
void take_file(MainWindow& window, const std::filesystem::path& path);

// A Dataset for a table, a folder of images or sounds, or an array, and a network if the user wants one. An empty
// project that has a file gets them, and any other gives way to a new one.
void start_from_data(MainWindow& window, const std::filesystem::path& path);
void add_data_to_project(MainWindow& window, const std::filesystem::path& path);

// Without an input it asks for one.
void order_prediction(MainWindow& window, const std::optional<std::filesystem::path>& input = {});
void order_onnx_export(MainWindow& window);
void order_nir_export(MainWindow& window);
void import_and_open(MainWindow& window, const std::filesystem::path& model);

}  // namespace ganglion::gui
