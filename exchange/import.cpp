#include "exchange/import.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "engine/model/model.hpp"
#include "engine/project/project.hpp"
#include "exchange/importers.hpp"
#include "exchange/learning.hpp"
#include "formats/arrays/array_file.hpp"
#include "formats/arrays/safetensors.hpp"
#include "formats/models/hdf5.hpp"
#include "formats/output_file.hpp"
#include "nodes/registry.hpp"

namespace ganglion::exchange {
namespace {

namespace fs = std::filesystem;
using yaml::Value;

Value description(const std::string& type, const std::vector<Setting>& settings, bool on_one_line = true) {
  Value node = Value::map(on_one_line);
  node.set("type", Value::scalar(type));
  for (const Setting& setting : settings) node.set(setting.key, setting.value);
  return node;
}

void wire(Value& node, const std::vector<std::string>& inputs) {
  std::vector<Value> wires;
  std::ranges::transform(inputs, std::back_inserter(wires), &Value::scalar);
  if (!wires.empty()) node.set("inputs", wires.size() == 1 ? wires[0] : Value::list(wires));
}

class ProjectFiles {
 public:
  ProjectFiles(const ImportRequest& request, Blueprint blueprint)
      : request_(request), blueprint_(std::move(blueprint)), weights_(blueprint_.weights()) {
    if (request_.loss) choose_length_for_loss();
  }

  Imported write() const {
    check();
    Imported imported{{request_.project}, {blueprint_.warnings().begin(), blueprint_.warnings().end()}};
    // All are claimed before any is written.
    const OutputFile project = claim(request_.project, FileKind::generated_project);
    std::vector<std::pair<OutputFile, std::function<void(const fs::path&)>>> others;
    if (!weights_.empty()) {
      others.emplace_back(claim(beside("weights.safetensors"), FileKind::weights), [&](const fs::path& path) {
        write_safetensors(path, {weights_, {}});
      });
    }
    for (const auto& [name, row] : stand_in_files())
      others.emplace_back(claim(name, FileKind::array), [row = row](const fs::path& path) { write_npy(path, row); });
    const auto note = [&](const std::vector<std::string>& notes) {
      imported.warnings.insert(imported.warnings.end(), notes.begin(), notes.end());
    };
    for (const auto& other : others) {
      note(other.first.replace([&] { other.second(other.first.path()); }));
      imported.files.push_back(other.first.path());
    }
    note(project.replace(advice() + yaml::to_block_text(tree(true))));
    return imported;
  }

 private:
  fs::path beside(const std::string& ending) const { return fs::path(request_.project).replace_extension(ending); }
  std::string name_beside(const std::string& ending) const { return beside(ending).filename().string(); }

  float stand_in_value(const Source& data) const { return blueprint_.data_of_ones.contains(data.name) ? 1 : 0; }
  std::string stand_in_for(const Source& data) const {
    return (stand_in_value(data) == 0 ? "zero-" : "one-") + data.name + ".npy";
  }

  Shape target_shape() const {
    Shape shape = blueprint_.loss_input.sample;
    if (takes_classes(*request_.loss)) return shape.size() == 2 ? Shape{shape[0]} : Shape{1};
    return shape;
  }

  std::map<fs::path, Array> stand_in_files() const {
    std::map<fs::path, Array> files;
    const auto add = [&](const std::string& ending, Shape shape, float value) {
      shape.insert(shape.begin(), 1);
      files[beside(ending)] = Array::of_floats(shape, std::vector<float>(element_count(shape), value));
    };
    for (const Source& data : blueprint_.data()) add(stand_in_for(data), data.sample, stand_in_value(data));
    if (request_.loss) add("zero-targets.npy", target_shape(), 0);
    return files;
  }

  std::string advice() const {
    return fmt::format("# Imported from {}. Its data is a stand-in of zeros: set `file` to your own{}.\n",
                       printable(request_.model.filename().string()), request_.loss ? ", and `target_file`" : "");
  }

  Value data_node(const Source& data, bool with_files) const {
    Value node = description(
        "Dataset", {with_files ? Setting("file", name_beside(stand_in_for(data))) : Setting("random_rows", 1)}, false);
    std::vector<Setting> settings;
    if (request_.loss && data.name == "data") {
      settings.push_back(with_files ? Setting("target_file", name_beside("zero-targets.npy"))
                                    : Setting("random_targets", target_shape()));
      if (!with_files && takes_classes(*request_.loss)) settings.emplace_back("random_classes", 1);
    }
    if (!with_files || !blueprint_.has_sequences) settings.emplace_back("shape", data.sample);
    settings.emplace_back("batch", blueprint_.batch);
    // Several data sets stay in step only in their own order.
    if (!request_.loss || blueprint_.data().size() > 1) settings.emplace_back("shuffle", "false");
    for (const Setting& setting : settings) node.set(setting.key, setting.value);
    return node;
  }

  Value network() const {
    Value net = description(
        "Network",
        request_.loss ? std::vector<Setting>{{"optimizer", "adam"}} : std::vector<Setting>{{"learn", "false"}}, false);
    Value& nodes = net.set("nodes", Value::map());
    for (const Blueprint::Part& part : blueprint_.needed_parts()) {
      Value& node = nodes.set(part.name, description(part.type, {}, part.input_names.empty()));
      for (std::size_t port = 0; port < part.input_names.size(); ++port)
        node.map_at("inputs", true).set(part.input_names[port], Value::scalar(part.inputs[port]));
      for (const yaml::Entry& setting : part.settings.entries) node.set(setting.key, setting.value);
      if (part.input_names.empty()) wire(node, part.inputs);
    }
    if (!request_.loss) return net;
    Value& loss = nodes.set("loss", description("Loss", {{"kind", *request_.loss}}));
    if (loss_length_.empty()) {
      wire(loss, {blueprint_.loss_input.name, "data.targets"});
      return net;
    }
    Value& ports = loss.map_at("inputs", true);
    ports.set("input", Value::scalar(blueprint_.loss_input.name));
    ports.set("target", Value::scalar("data.targets"));
    ports.set("length", Value::scalar(loss_length_));
    return net;
  }

  // The last attention's, if that mends a problem, as it does where the loss would count the padding.
  void choose_length_for_loss() {
    std::string length;
    for (const Blueprint::Part& part : blueprint_.needed_parts()) {
      if (part.type == "Attention" && part.input_names == std::vector<std::string>{"input", "length"})
        length = part.inputs.back();
    }
    if (length.empty()) return;
    const auto problems = [&] {
      Diagnostics diagnostics("");
      build(diagnostics);
      return std::pair(diagnostics.count(Severity::error), diagnostics.count(Severity::warning));
    };
    const std::pair without = problems();
    loss_length_ = length;
    if (problems() >= without) loss_length_.clear();
  }

  Value tree(bool with_files) const {
    constexpr int training_steps = 1000;
    Value project = Value::map();
    for (const Setting& setting : std::vector<Setting>{{"format", project_format},
                                                       {"name", printable(request_.model.stem().string())},
                                                       {"steps", request_.loss ? training_steps : 1},
                                                       {"precision", "fp32"}})
      project.set(setting.key, setting.value);
    if (with_files && !weights_.empty()) project.set("weights", Value::scalar(name_beside("weights.safetensors")));

    Value& nodes = project.set("nodes", Value::map());
    for (const Source& data : blueprint_.data()) nodes.set(data.name, data_node(data, with_files));
    nodes.set("net", network());
    for (std::size_t index = 0; const Source& result : blueprint_.results()) {
      wire(nodes.set(numbered_name("result", index++), description("Activation", {})),
           {(result.name.starts_with("data") ? "" : "net/") + result.name});
    }
    return project;
  }

  Model build(Diagnostics& diagnostics) const {
    return build_model(Project::from_text(yaml::to_block_text(tree(false)), request_.project), standard_nodes(),
                       diagnostics);
  }

  void check() const {
    Diagnostics diagnostics("");
    const Model model = build(diagnostics);
    for (const Diagnostic& problem : diagnostics.all()) {
      if (problem.severity == Severity::error)
        refuse("{}: it cannot become a project: {}: {}", request_.model.string(), problem.node, problem.cause);
    }
    for (const auto& [address, values] : weights_) {
      if (const Shape& shape = model.blocks[model.block_at(address)].shape; shape != values.shape)
        refuse("{}: '{}' has the shape {}, and its input needs {}", request_.model.string(), address,
               shape_text(values.shape), shape_text(shape));
      if (!is_finite(values))
        refuse("{}: '{}' holds values that are not finite", request_.weights.value_or(request_.model).string(),
               address);
    }
  }

  OutputFile claim(const fs::path& path, FileKind kind) const {
    if (is_same_file(path, request_.model) || (request_.weights && is_same_file(path, *request_.weights)))
      refuse("{} would replace the model itself", path.string());
    return {path, kind};
  }

  const ImportRequest& request_;
  Blueprint blueprint_;
  std::map<std::string, Array> weights_;
  std::string loss_length_;  // a wire, or empty
};

enum class ModelFormat { onnx, darknet, nir };

// By its content, since files are often renamed. An ONNX file starts with the tag of its version.
ModelFormat format_of(const fs::path& path) {
  const std::string ending = folded(path.extension().string());
  if (ending == ".weights") refuse("{}: Darknet's weights come second, after their .cfg", path.string());
  if (ending == ".pt" || ending == ".pth" || ending == ".safetensors" || ending == ".keras")
    refuse("{}: only ONNX, NIR and Darknet models can be imported; export it as ONNX or NIR first", path.string());
  try {
    const std::string start = FileReader(path).read_text(4096);
    if (ending == ".nir" || hdf5::has_signature(start)) return ModelFormat::nir;
    const bool is_text = ending != ".onnx" && !start.starts_with('\x08') && start.find("[net") != std::string::npos;
    return ending == ".cfg" || is_text ? ModelFormat::darknet : ModelFormat::onnx;
  } catch (const InputError& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

}  // namespace

SampleShapes shapes_by_input(const std::vector<InputShape>& shapes, const std::vector<std::string>& inputs) {
  if (shapes.size() > inputs.size())
    refuse("it has {}, {}, and {} shapes are given", counted(std::ssize(inputs), "input"), list_text(inputs),
           shapes.size());
  SampleShapes samples;
  for (std::size_t place = 0; const auto& [name, sample] : shapes) {
    const std::string& input = name.empty() ? inputs[place++] : name;
    if (std::ranges::count(inputs, input) == 0)
      refuse("it has no input {}; its inputs are {}", quoted_start(input), list_text(inputs));
    if (!samples.try_emplace(input, sample).second) refuse("its input {} is given two shapes", quoted_start(input));
  }
  return samples;
}

Imported import_model(const ImportRequest& request) {
  const ModelFormat format = format_of(request.model);
  if (request.weights && format != ModelFormat::darknet)
    refuse("{} model holds its own weights, so leave out {}", format == ModelFormat::nir ? "a NIR" : "an ONNX",
           request.weights->string());
  if (format == ModelFormat::nir) return ProjectFiles(request, read_nir(request)).write();
  if (request.dt) refuse("only a NIR model has a time step, so leave out --dt");
  Blueprint blueprint = format == ModelFormat::darknet ? read_darknet(request) : read_onnx(request);
  tie_equal_weights(blueprint);
  if (request.loss) {
    blueprint.loss_input = add_loss_input(blueprint, *request.loss);
    warn_of_learning_constants(blueprint);
  }
  return ProjectFiles(request, std::move(blueprint)).write();
}

}  // namespace ganglion::exchange
