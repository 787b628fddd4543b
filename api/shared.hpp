// What the public classes hide.
#pragma once

#include "base/error.hpp"
#include "engine/model/model.hpp"
#include "engine/project/project.hpp"
#include "formats/output_file.hpp"
#include "formats/samples/frame.hpp"
#include "ganglion/ganglion.hpp"

namespace ganglion::api {

// A project only names its frames, so whoever has one keeps them alive. Their keys are addresses such as data.values.
using Frames = std::map<std::string, std::shared_ptr<const Frame>>;

struct Project::State {
  ganglion::Project project;
  std::shared_ptr<const Registry> registry;                // a simulation's model points into it
  std::map<std::filesystem::path, FileVersion> own_files;  // as it read or wrote them
  Frames frames;
};

// Carries what a caller's own function threw past the translation of our errors.
struct CallersException {
  std::exception_ptr thrown;
};

template <class Action>
decltype(auto) with_public_errors(Action action) {
  try {
    return action();
  } catch (const CallersException& callers) {
    std::rethrow_exception(callers.thrown);
  } catch (const ganglion::InputError& error) {
    throw InputError(error.what());
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

template <class Action>
decltype(auto) as_the_callers(Action action) {
  try {
    return action();
  } catch (...) {
    throw CallersException{std::current_exception()};
  }
}

// Throws an InputError with every error, and adds the warnings.
Model checked_model(const ganglion::Project& project, const Registry& registry, std::vector<std::string>& warnings);

Graph graph_ignoring_errors(const ganglion::Project& project, const Registry& registry);

Tensor tensor_of(Array array);

std::shared_ptr<const Frame> frame_of(const Rows& rows);
Frames frames_named_by(const ganglion::Project& project);

// Throws an InputError unless the address takes rows. The caller must keep the frame.
void name_frame(ganglion::Project& project, const Graph& graph, const std::string& address,
                const std::shared_ptr<const Frame>& frame);

// If the address is one of values for which a frame stands, the project no longer names that.
void forget_frame(ganglion::Project& project, const Frames& frames, const std::string& address);

// Writes them beside the project, which then names those files.
void save_frames(ganglion::Project& project, const Frames& frames);

NodeType function_type(const std::string& name, Function function);

}  // namespace ganglion::api
