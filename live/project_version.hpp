// What the past keeps of a revision. It leaves out the model, which may hold gigabytes of data.
#pragma once

#include <set>

#include "editing/revision.hpp"
#include "engine/project/settings.hpp"

namespace ganglion::live {

struct ProjectVersion {
  std::shared_ptr<const std::string> text;
  Settings settings;  // down to each constant, and with those of groups' files

  static std::shared_ptr<ProjectVersion> of(const editing::Revision& revision);
};

// The addresses of the settings in which they differ.
std::set<std::string> differing_settings(const Settings& first, const Settings& second);

// Of a run that went from the one to the other. A setting that changed has both values, as in "0.01 → 0.1".
Settings settings_between(const ProjectVersion& first, const ProjectVersion& last);

// The first few of those as they are here, such as "net.rate 0.01, no net/drop".
std::string settings_label(const Settings& settings, const std::set<std::string>& addresses);

}  // namespace ganglion::live
