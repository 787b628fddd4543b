#include "api/shared.hpp"
#include "engine/ir/commands.hpp"
#include "engine/model/node_builder.hpp"

namespace ganglion::api {
namespace {

void visit(const Function& function, std::span<Array> values) {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  for (const Array& value : values)
    (inputs.size() < function.inputs.size() ? inputs : outputs).push_back(tensor_of(value));
  as_the_callers([&] { function.call(inputs, outputs); });
  for (std::size_t index = 0; index < function.outputs.size(); ++index) {
    const auto& [name, shape] = function.outputs[index];
    if (index >= outputs.size() || std::ssize(outputs[index].values) != element_count(shape))
      refuse("a function must give its output '{}' the {} values of {}", name, element_count(shape), shape_text(shape));
    values[inputs.size() + index] = Array::of_floats(shape, outputs[index].values);
  }
}

void build(NodeBuilder& builder, const std::shared_ptr<const Function>& function) {
  std::vector<BlockRef> inputs;
  std::vector<BlockRef> outputs;
  inputs.reserve(static_cast<std::size_t>(builder.input_count()));
  for (int port = 0; port < builder.input_count(); ++port) inputs.push_back(builder.input(port));
  for (const auto& [name, shape] : function->outputs) outputs.push_back(builder.add_block(name, Role::output, shape));
  builder.add_task("call", Stage::forward, [=](Commands& commands) {
    commands.host(inputs, outputs, [function](std::span<Array> values) { visit(*function, values); });
  });
}

}  // namespace

NodeType function_type(const std::string& name, Function function) {
  if (!function.call) refuse("the type '{}' has no function to call", name);
  NodeType type{
      .name = name, .summary = "A function of the program that runs the project.", .tasks = {{"call", "calls it"}}};
  for (const std::string& input : function.inputs) {
    if (find_named(type.ports, input) != nullptr) refuse("the type '{}' has two inputs '{}'", name, input);
    type.ports.push_back({input, ""});
  }
  for (const auto& [output, shape] : function.outputs) {
    if (!is_node_name(output) || find_named(type.blocks, output) != nullptr)
      refuse("the type '{}' needs another name for its output '{}': one of its own, without '.' and '/'", name, output);
    if (shape.empty() || element_count(shape) == 0)
      refuse("the output '{}' needs a shape with the batch first, such as [1, 1], not {}", output, shape_text(shape));
    type.blocks.push_back({output, shape_text(shape)});
  }
  type.build = [shared = std::make_shared<const Function>(std::move(function))](NodeBuilder& builder) {
    build(builder, shared);
  };
  return type;
}

}  // namespace ganglion::api
