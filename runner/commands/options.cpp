#include "runner/commands/options.hpp"

namespace ganglion::runner {
namespace {

// Each use of a repeatable option takes one value, so that the project may come after it.
void add_list(CLI::App& command, const char* name, std::vector<std::string>& values, const char* type,
              const char* help) {
  command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
}

void add_value(CLI::App& command, const char* name, std::optional<std::string>& value, const char* type,
               const char* help) {
  command
      .add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(type);
}

}  // namespace

void add_project_options(CLI::App& command, ProjectOptions& options) {
  command.add_option("project", options.path, "The project file")->required()->type_name("FILE");
  add_list(command, "--set", options.settings, "ADDRESS=VALUE",
           "Change a property or a top-level key, as in net.rate=0.01");
  add_value(command, "--seed", options.seed, "S", "Use this seed in place of the project's");
}

void add_backend_options(CLI::App& command, BackendOptions& options) {
  command.add_option("--device", options.device, "auto, cpu or cuda")->type_name("NAME");
  command.add_option("--executor", options.executor, "auto, cpu, stepwise, graph or resident")->type_name("NAME");
  add_list(command, "--skip-pass", options.skipped_passes, "NAME",
           "Leave out store_first, drop_unread, fuse, overlap, keep_on_chip, use_cudnn, share_memory, upload_data, "
           "use_clusters, capture, jit or channels_last");
}

void add_run_options(CLI::App& command, RunOptions& options) {
  add_value(command, "--steps", options.steps, "N", "Run N more steps; without it the run ends at the project's steps");
  add_value(command, "--load", options.load, "FILE", "Start from the weights in a safetensors file");
  add_value(command, "--resume", options.resume, "FILE", "Go on from a checkpoint exactly as if never stopped");
  add_value(command, "--save", options.save, "FILE", "Write a checkpoint at the end, or on Ctrl-C");
  add_value(command, "--save-every", options.save_every, "N|TIME", "Also save every N steps, or every 30s, 10m or 1h");
  add_value(command, "--keep", options.keep, "K", "Keep the last K checkpoints; with --save-every, 3 by default");
  add_value(command, "--validate-every", options.validate_every, "N|TIME",
            "Measure on the validation rows every N steps, or every 30s, 10m or 1h");
  add_value(command, "--best", options.best, "ADDRESS",
            "End with the weights that did best in this score on the validation rows, such as net/loss.accuracy");
  add_value(command, "--patience", options.patience, "N", "Stop after N validations without a gain");
  command.add_flag("--evaluate", options.evaluate, "End with one pass over the test data");
  add_list(command, "--track", options.tracked, "ADDRESS",
           "Record a block at every step, for the progress and the log");
  add_value(command, "--log", options.log, "FILE.csv|FOLDER/",
            "Write the tracked blocks, or else the losses, for each step: as CSV, or into a folder for TensorBoard");
  add_value(command, "--plot", options.plot, "FILE.svg", "Draw the tracked blocks, or else the losses, over the steps");
  add_list(command, "--spikes", options.spikes, "ADDRESS",
           "Record a block of zeros and ones as spikes, and count them");
  add_value(command, "--spike-log", options.spike_log, "FILE.npz|FILE.csv",
            "Write the step and the neuron of each recorded spike");
  add_list(command, "--print", options.printed, "ADDRESS", "Print a block at the end");
  command.add_flag("--json", options.json, "Print the result as one JSON object");
}

void add_predict_options(CLI::App& command, PredictOptions& options) {
  command
      .add_option("input", options.inputs, "New rows, in any form that a Dataset reads, for each input of the model")
      ->type_name("[NODE=]FILE");
  add_value(command, "--load", options.load, "FILE", "The trained weights");
  add_value(command, "-o,--output", options.output, "FILE",
            "Write CSV, or with .npy an array, here and not to standard output");
  add_value(command, "--data", options.data, "NODE", "The Dataset that takes a FILE that names none");
  add_value(command, "--print", options.printed, "ADDRESS", "The block to write, in place of the loss's prediction");
  add_list(command, "--carry", options.carried, "COLUMN", "Copy a column of the input, such as an id, into the result");
  add_value(command, "--prompt", options.prompt, "TEXT", "Continue this text, with a model that has learned a Text");
  add_value(command, "--length", options.length, "N", "The characters to add to the prompt, 200 by default");
  add_value(command, "--temperature", options.temperature, "T",
            "How freely they are drawn: 1 by default, and 0 for the likeliest");
}

void add_edit_options(CLI::App& command, EditOptions& options) {
  command.add_option("project", options.project, "The project file")->type_name("FILE");
  add_value(command, "--steps", options.steps, "N", "Run N steps at the start");
  add_value(command, "--screenshot", options.screenshot, "FILE.png",
            "Then write a picture of the window, and exit; this needs no display");
  add_value(command, "--record", options.record, "FILE.gif|.mp4|.webm",
            "Record the window during those steps, and exit; this needs no display");
  add_value(command, "--observer", options.observer, "NAME", "Record only this observer");
  add_value(command, "--every", options.every, "K", "Record a frame every K steps; by default 100 frames in all");
  add_value(command, "--fps", options.fps, "N", "The recording's frames a second, 20 by default");
  add_value(command, "--size", options.size, "WIDTHxHEIGHT", "Of the screenshot or the recording");
  add_value(command, "--on", options.host, "HOST[:FOLDER]", "Run the simulation on this machine, through ssh");
  const auto attach = [&options](const CLI::results_t& names) {
    options.attach = names.empty() ? "" : names[0];
    return true;
  };
  command.add_option("--attach", attach, "Show a run that is going on already, here or with --on there")
      ->expected(0, 1)
      ->type_name("[RUN]");
  add_value(command, "--theme", options.theme, "NAME", "light or dark");
  command.add_option("--device", options.device, "auto, cpu or cuda")->type_name("NAME");
}

void add_sweep_options(CLI::App& command, SweepOptions& options) {
  add_list(command, "--vary", options.varied, "ADDRESS=V1,V2,...", "Run it with each of these values");
  add_list(command, "--uniform", options.uniform, "ADDRESS=LOW,HIGH", "Draw its values evenly from this range");
  add_list(command, "--log-uniform", options.log_uniform, "ADDRESS=LOW,HIGH",
           "Draw them evenly over the decades, as suits a rate");
  add_value(command, "--samples", options.samples, "N", "The number of such draws, 16 by default");
  add_value(command, "--repeats", options.repeats, "N", "Run each setting with N seeds in a row");
  add_value(command, "--metric", options.metric, "ADDRESS",
            "The block or score to rank by; by default --best, the first --track, or the loss");
  add_value(command, "--goal", options.goal, "min|max", "Whether less or more of it is better");
  add_value(command, "-o,--output", options.output, "FOLDER",
            "Write tables, curves and the best member here, and go on from what is here");
  command.add_flag("--json-lines", options.json_lines,
                   "Print the standings as a line of JSON now and then, and at the end");
}

void add_import_options(CLI::App& command, ImportOptions& options) {
  command.add_option("model", options.model, "An ONNX or NIR model, or Darknet's .cfg")->required()->type_name("FILE");
  add_value(command, "weights", options.weights, "FILE", "Darknet's .weights");
  command.add_option("-o,--output", options.output, "The project to write")->required()->type_name("FILE");
  add_list(command, "--shape", options.shapes, "[INPUT=]SIZES",
           "Of one sample, such as 3,224,224, where the model leaves sizes free; once for each input");
  add_value(command, "--loss", options.loss, "KIND", "Add a Loss of this kind, so that the project learns");
  add_value(command, "--dt", options.dt, "SECONDS", "The time step in which a NIR model runs");
}

void add_export_options(CLI::App& command, ExportOptions& options) {
  add_value(command, "--load", options.load, "FILE", "The trained weights");
  command.add_option("-o,--output", options.output, "The model to write: NIR if its name ends in .nir, and else ONNX")
      ->required()
      ->type_name("FILE");
  add_list(command, "--print", options.printed, "ADDRESS",
           "A block to make an output, in place of what the losses read");
  add_list(command, "--input", options.inputs, "ADDRESS", "A block at which a NIR model starts, in place of the data");
  add_value(command, "--dt", options.dt, "SECONDS", "The time that a step stands for in a NIR model");
}

void add_plugin_option(CLI::App& command, std::vector<std::string>& plugins) {
  add_list(command, "--plugin", plugins, "FILE.so", "Load a library of your own nodes");
}

}  // namespace ganglion::runner
