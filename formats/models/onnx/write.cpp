#include <onnx.pb.h>

#include <limits>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/models/onnx.hpp"

namespace ganglion::onnx {
namespace {

using Proto = ::onnx::TensorProto;

Proto::DataType data_type_of(Kind kind) { return kind == Kind::real ? Proto::FLOAT : Proto::INT64; }

template <class Stored>
std::string bytes_of(const std::vector<double>& values) {
  const std::vector<Stored> stored(values.begin(), values.end());
  return std::string(as_text(std::as_bytes(std::span(stored))));
}

void write_tensor(const Tensor& tensor, Proto& proto) {
  proto.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
  proto.set_data_type(data_type_of(tensor.kind));
  proto.set_raw_data(tensor.kind == Kind::real ? bytes_of<float>(tensor.values)
                                               : bytes_of<std::int64_t>(tensor.values));
}

void write_graph(const Graph& graph, ::onnx::GraphProto& proto);

struct AttributeWriter {
  using Type = ::onnx::AttributeProto;
  Type& proto;

  Type::AttributeType operator()(std::int64_t value) const {
    proto.set_i(value);
    return Type::INT;
  }
  Type::AttributeType operator()(double value) const {
    proto.set_f(static_cast<float>(value));
    return Type::FLOAT;
  }
  Type::AttributeType operator()(const std::string& value) const {
    proto.set_s(value);
    return Type::STRING;
  }
  Type::AttributeType operator()(const Shape& values) const {
    proto.mutable_ints()->Add(values.begin(), values.end());
    return Type::INTS;
  }
  Type::AttributeType operator()(const std::vector<double>& values) const {
    for (const double value : values) proto.add_floats(static_cast<float>(value));
    return Type::FLOATS;
  }
  Type::AttributeType operator()(const std::vector<std::string>& values) const {
    for (const std::string& value : values) proto.add_strings(value);
    return Type::STRINGS;
  }
  Type::AttributeType operator()(const std::shared_ptr<const Tensor>& tensor) const {
    write_tensor(*tensor, *proto.mutable_t());
    return Type::TENSOR;
  }
  Type::AttributeType operator()(const std::shared_ptr<const Graph>& graph) const {
    write_graph(*graph, *proto.mutable_g());
    return Type::GRAPH;
  }
};

void write_port(const Port& port, ::onnx::ValueInfoProto& proto) {
  proto.set_name(port.name);
  auto& type = *proto.mutable_type()->mutable_tensor_type();
  type.set_elem_type(data_type_of(port.kind));
  for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
    auto& size = *type.mutable_shape()->add_dim();
    port.shape[axis] == free_size ? size.set_dim_param(port.size_names.at(axis)) : size.set_dim_value(port.shape[axis]);
  }
}

void write_graph(const Graph& graph, ::onnx::GraphProto& proto) {
  proto.set_name(graph.name);
  for (const Port& port : graph.inputs) write_port(port, *proto.add_input());
  for (const Port& port : graph.outputs) write_port(port, *proto.add_output());
  for (const auto& [name, tensor] : graph.initializers) {
    Proto& initializer = *proto.add_initializer();
    initializer.set_name(name);
    write_tensor(*tensor, initializer);
  }
  for (const Node& node : graph.nodes) {
    ::onnx::NodeProto& each = *proto.add_node();
    each.set_op_type(node.type);
    each.set_name(node.name);
    for (const std::string& input : node.inputs) each.add_input(input);
    for (const std::string& output : node.outputs) each.add_output(output);
    for (const auto& [name, value] : node.attributes) {
      ::onnx::AttributeProto& attribute = *each.add_attribute();
      attribute.set_name(name);
      attribute.set_type(std::visit(AttributeWriter{attribute}, value));
    }
  }
}

}  // namespace

void write(const std::filesystem::path& path, const Model& model) {
  constexpr int ir_version = 8;
  ::onnx::ModelProto proto;
  proto.set_ir_version(ir_version);
  proto.set_producer_name("Ganglion");
  proto.add_opset_import()->set_version(model.opset);
  write_graph(model.graph, *proto.mutable_graph());
  for (const auto& [key, value] : model.metadata) {
    auto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  if (const std::size_t bytes = proto.ByteSizeLong(); bytes > std::numeric_limits<int>::max())
    refuse("the model takes {}, and an ONNX file holds at most 2 GB", bytes_text(bytes));
  replace_file(path, proto.SerializeAsString());
}

}  // namespace ganglion::onnx
