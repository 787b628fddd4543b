#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <new>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/model/plugins.hpp"
#include "remote/gateway.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/doctor.hpp"
#include "runner/commands/options.hpp"
#include "runner/distributed/job.hpp"
#include "runner/interrupt.hpp"
#include "runner/loading.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {
namespace {

// CLI11 would only say that a word was not expected.
void refuse_unknown_words(const CLI::App& command, const std::vector<std::string>& known) {
  for (const std::string& word : command.remaining()) {
    if (word == "--") continue;
    const bool is_option = word.starts_with("-");
    const bool could_be_typo = is_option || command.get_parent() == nullptr;
    refuse("{} '{}'.{}",
           is_option       ? "unknown option"
           : could_be_typo ? "unknown command"
                           : "unexpected argument",
           word, could_be_typo ? suggest(word.substr(0, word.find('=')), known) : "");
  }
}

void refuse_unknown_words(CLI::App& program) {
  std::vector<std::string> commands;
  for (const CLI::App* command : program.get_subcommands({})) commands.push_back(command->get_name());
  refuse_unknown_words(program, commands);
  for (const CLI::App* command : program.get_subcommands()) {
    std::vector<std::string> options;
    for (const CLI::Option* option : command->get_options()) {
      if (option->nonpositional()) options.push_back(option->get_name());
    }
    refuse_unknown_words(*command, options);
  }
}

int dispatch(int count, char** words) {
  CLI::App program("Ganglion runs neural systems that are wired as a graph of nodes.", "ganglion");
  program.set_version_flag("--version", "ganglion " GANGLION_VERSION);
  program.require_subcommand(0, 1)->allow_extras();

  ProjectOptions project;
  BackendOptions backend;
  RunOptions options;
  EditOptions editing;
  SweepOptions sweeping;
  PredictOptions predicting;
  ImportOptions importing;
  ExportOptions exporting;
  std::vector<std::string> plugins;
  std::string type;
  bool markdown = false;
  bool source = false;
  CLI::App* run_command = program.add_subcommand("run", "Run a project");
  CLI::App* sweep_command = program.add_subcommand("sweep", "Run a project with several settings or seeds at once");
  add_sweep_options(*sweep_command, sweeping);
  CLI::App* predict_command = program.add_subcommand("predict", "Write a trained model's prediction for each new row");
  CLI::App* check_command = program.add_subcommand("check", "List a project's errors, warnings and shapes");
  CLI::App* plan_command =
      program.add_subcommand("plan", "Show the commands of a step, what is fused and what runs it");
  CLI::App* nodes_command = program.add_subcommand("nodes", "Describe the node types, or one of them");
  CLI::App* edit_command = program.add_subcommand("edit", "Open the editor, with a project or with the samples");
  CLI::App* import_command = program.add_subcommand("import", "Make a project of an ONNX, NIR or Darknet model");
  CLI::App* export_command = program.add_subcommand("export", "Write a project's network as an ONNX or NIR model");
  CLI::App* doctor_command = program.add_subcommand("doctor", "Say which GPU and libraries are found, and what to do");
  CLI::App* serve_command = program.add_subcommand("serve", "What 'edit --on HOST' starts on HOST");
  add_edit_options(*edit_command, editing);
  add_import_options(*import_command, importing);
  add_export_options(*export_command, exporting);
  for (CLI::App* command : {run_command, sweep_command, predict_command, check_command, plan_command, export_command})
    add_project_options(*command, project);
  add_predict_options(*predict_command, predicting);
  for (CLI::App* command : {run_command, sweep_command, predict_command, plan_command})
    add_backend_options(*command, backend);
  for (CLI::App* command : {run_command, sweep_command}) add_run_options(*command, options);
  for (CLI::App* command : {run_command, sweep_command, predict_command, check_command, plan_command, nodes_command,
                            edit_command, export_command})
    add_plugin_option(*command, plugins);
  plan_command->add_flag("--source", source, "Print the CUDA that is generated for a GPU instead");
  CLI::Option* type_option =
      nodes_command
          ->add_option("type", type, "A node type such as Dense, a type's file, or a project whose types to list")
          ->type_name("TYPE");
  nodes_command->add_flag("--source", source, "Print the file of a shipped type, to copy and change")
      ->needs(type_option);
  nodes_command->add_flag("--markdown", markdown, "Write the whole reference as Markdown")->excludes(type_option);

  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    refuse("{}. See 'ganglion --help'.", error.what());
  }
  refuse_unknown_words(program);
  if (edit_command->parsed()) edit(editing, plugins);
  for (const std::string& plugin : plugins) load_plugin(plugin, registry());

  if (run_command->parsed()) {
    Ranks* ranks = join_job();
    ranks != nullptr ? run_on_ranks(*ranks, project, backend, options) : run(project, backend, options);
  } else if (sweep_command->parsed()) {
    sweep(join_job(), project, backend, options, sweeping);
  } else if (import_command->parsed()) {
    import_model(importing);
  } else if (export_command->parsed()) {
    export_model(project, exporting);
  } else if (predict_command->parsed()) {
    predict(project, backend, predicting);
  } else if (check_command->parsed()) {
    check(project);
  } else if (plan_command->parsed()) {
    source ? plan_source(project, backend) : plan(project, backend);
  } else if (serve_command->parsed()) {
    remote::serve_standard_streams(registry());
  } else if (doctor_command->parsed()) {
    doctor();
  } else if (nodes_command->parsed()) {
    markdown ? write_node_manual() : describe_nodes(type, source);
  } else {
    tell("{}", program.help());
    return wrong_input;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  leave_job();
  pass_on_interrupt();
  return 0;
}

// The other ranks may be waiting for this one.
int fail(int status, const std::string& cause) {
  Ranks* ranks = joined_job();
  tell_aloud(fmt::format("ganglion: {}{}\n", ranks != nullptr ? fmt::format("rank {}: ", ranks->in_job().rank) : "",
                         printable(cause)));
  if (ranks != nullptr) ranks->abort(status);
  return status;
}

int fail_together(const JobError& error) {
  tell("ganglion: {}\n", printable(error.what()));
  leave_job();
  return error.kind() == JobError::Kind::input ? wrong_input : failure_while_running;
}

}  // namespace
}  // namespace ganglion::runner

int main(int count, char** words) {
  using namespace ganglion::runner;
  // A file that outgrows its limit is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch(count, words);
  } catch (const JobError& error) {
    return fail_together(error);
  } catch (const ganglion::InputError& error) {
    return fail(wrong_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(failure_while_running, "there is not enough memory");
  } catch (const std::exception& error) {
    return fail(failure_while_running, error.what());
  }
}
