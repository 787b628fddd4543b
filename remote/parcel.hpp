// A project on its way to another machine, with its small files.
#pragma once

#include <filesystem>

#include "editing/revision.hpp"
#include "formats/output_file.hpp"

namespace ganglion::remote {

struct SentFile {
  std::string path;  // from the project's folder
  std::string content;
};

struct SentFiles {
  std::vector<SentFile> files;
  std::vector<std::string> whole_folders;  // to which nothing of the other machine is added
};

struct Parcel {
  std::string folder;  // there, from the home folder
  std::string name;
  std::string text;
  std::optional<SentFiles> files;  // unless they are those of the parcel before
  bool rebuilds_model;             // which reads changed data again
  bool has_errors;                 // that the window shows by itself
};

class Packer {
 public:
  // Without a folder, the project's is taken to lie there where it lies here, or likewise in the home folder.
  // Of a project that came from there, no file is sent.
  Packer(std::string folder, bool came_from_there) : folder_(std::move(folder)), came_from_there_(came_from_there) {}

  Parcel pack(const editing::Revision& revision, bool is_another_project);

 private:
  void note(const std::vector<std::filesystem::path>& paths, const std::filesystem::path& folder);

  std::string folder_;
  bool came_from_there_;
  std::filesystem::path project_folder_;
  // They stay noted while an error keeps their node from being built.
  std::set<std::filesystem::path> paths_;
  std::optional<std::map<std::filesystem::path, FileVersion>> sent_;
  std::weak_ptr<const Model> model_;
};

// As it is, whether or not it is gzipped. Throws an InputError.
std::string content_of(const std::filesystem::path& file);

}  // namespace ganglion::remote
