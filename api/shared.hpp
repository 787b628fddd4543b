// What the public classes hide.
#pragma once

#include "base/error.hpp"
#include "engine/model/model.hpp"
#include "engine/project/project.hpp"
#include "formats/output_file.hpp"
#include "ganglion/ganglion.hpp"

namespace ganglion::api {

struct Project::State {
  ganglion::Project project;
  std::shared_ptr<const Registry> registry;                // a simulation's model points into it
  std::map<std::filesystem::path, FileVersion> own_files;  // as it read or wrote them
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

Tensor tensor_of(Array array);

NodeType function_type(const std::string& name, Function function);

}  // namespace ganglion::api
