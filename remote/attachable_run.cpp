#include "remote/attachable_run.hpp"

#include "remote/server.hpp"

namespace ganglion::remote {

AttachableRun::AttachableRun(RunController& run, const Registry& registry) : run_(run) {
  try {
    FixedProject project{run.project(), stand_ins_for(run.simulation().model())};
    server_ =
        std::make_unique<Server>(run_, registry, listen_for_editors(run.project().path().string()), std::move(project));
  } catch (const InputError&) {
    return;  // `ganglion edit --attach` names the cause
  }
  thread_ = std::thread([this] {
    try {
      server_->serve();
    } catch (const std::exception&) {
      // No window may end the run.
      run_.run();
    }
  });
}

AttachableRun::~AttachableRun() {
  if (!server_) return;
  try {
    run_.finish();
  } catch (const std::exception&) {
    // The window then keeps its last snapshot.
  }
  server_->stop();
  thread_.join();
}

}  // namespace ganglion::remote
