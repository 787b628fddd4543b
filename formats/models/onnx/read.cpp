#include <onnx.pb.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/readers.hpp"
#include "base/text.hpp"
#include "formats/models/onnx.hpp"

namespace ganglion::onnx {
namespace {

namespace fs = std::filesystem;
using Proto = ::onnx::TensorProto;

std::vector<double> values_of(ElementType type, std::span<const std::byte> bytes) {
  Array array{type, {static_cast<std::int64_t>(bytes.size() / element_size(type))}, {bytes.begin(), bytes.end()}};
  const auto widened = [](const auto& values) { return std::vector<double>(values.begin(), values.end()); };
  if (type == ElementType::i64) return widened(array.values<std::int64_t>());
  if (type == ElementType::i32) return widened(array.values<std::int32_t>());
  if (type == ElementType::u64) return widened(array.values<std::uint64_t>());
  if (type == ElementType::u32) return widened(array.values<std::uint32_t>());
  if (type == ElementType::f64) return widened(array.values<double>());
  array = to_float32(std::move(array));
  return widened(array.values<float>());
}

std::vector<double> external_values(const Proto& proto, ElementType type, std::size_t length, const fs::path& folder) {
  std::map<std::string, std::string> place{{"offset", "0"}};
  for (const auto& entry : proto.external_data()) place[entry.key()] = entry.value();
  const fs::path name = fs::path(place["location"]).lexically_normal();
  if (name.empty() || name.is_absolute() || *name.begin() == "..")
    refuse("the tensor {} is stored in {}, which is not in the model's folder", quoted_start(proto.name()),
           quoted_start(name.string()));
  if (std::error_code ignored; !fs::is_regular_file(folder / name, ignored))
    refuse("its weights are in {}, which must lie beside it", quoted_start(name.string()));
  const MappedFile file(folder / name);
  const auto offset = static_cast<std::size_t>(parse_integer(place["offset"]).value_or(-1));
  if (offset > file.bytes.size() || length > file.bytes.size() - offset)
    refuse("{} is too short for the tensor {}", quoted_start(name.string()), quoted_start(proto.name()));
  return values_of(type, file.bytes.subspan(offset, length));
}

std::vector<double> listed_values(const Proto& proto, ElementType type) {
  std::vector<double> values(proto.float_data().begin(), proto.float_data().end());
  if (type == ElementType::f16 || type == ElementType::bf16) {
    const std::vector<std::uint16_t> bits(proto.int32_data().begin(), proto.int32_data().end());
    return values_of(type, std::as_bytes(std::span(bits)));
  }
  values.insert(values.end(), proto.double_data().begin(), proto.double_data().end());
  values.insert(values.end(), proto.int32_data().begin(), proto.int32_data().end());
  values.insert(values.end(), proto.int64_data().begin(), proto.int64_data().end());
  values.insert(values.end(), proto.uint64_data().begin(), proto.uint64_data().end());
  return values;
}

std::shared_ptr<const Tensor> read_tensor(const Proto& proto, const fs::path& folder) {
  Tensor tensor{{proto.dims().begin(), proto.dims().end()}, {}, kind_of(proto.data_type())};
  const auto count = static_cast<std::size_t>(element_count(tensor.shape));
  if (const std::optional<ElementType> type = element_type_of(proto.data_type())) {
    tensor.type = *type;
    const std::size_t length = count * element_size(*type);
    if (proto.data_location() == Proto::EXTERNAL) {
      tensor.values = external_values(proto, *type, length, folder);
    } else {
      tensor.values = proto.raw_data().size() == length ? values_of(*type, std::as_bytes(std::span(proto.raw_data())))
                                                        : listed_values(proto, *type);
    }
    if (tensor.values.size() != count)
      refuse("the tensor {} does not hold the {} values of its shape", quoted_start(proto.name()), count);
  }
  if (proto.data_type() == Proto::STRING) tensor.texts.assign(proto.string_data().begin(), proto.string_data().end());
  return std::make_shared<const Tensor>(std::move(tensor));
}

Attribute read_attribute(const ::onnx::AttributeProto& proto, const fs::path& folder) {
  using Type = ::onnx::AttributeProto;
  switch (proto.type()) {
    case Type::INT: return std::int64_t{proto.i()};
    case Type::FLOAT: return double{proto.f()};
    case Type::STRING: return proto.s();
    case Type::INTS: return Shape(proto.ints().begin(), proto.ints().end());
    case Type::FLOATS: return std::vector<double>(proto.floats().begin(), proto.floats().end());
    case Type::STRINGS: return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    case Type::TENSOR: return read_tensor(proto.t(), folder);
    default: return std::make_shared<const Graph>();
  }
}

Port read_port(const ::onnx::ValueInfoProto& proto) {
  const auto& type = proto.type().tensor_type();
  Port port{.name = proto.name(), .kind = kind_of(type.elem_type()), .has_shape = type.has_shape()};
  port.type = element_type_of(type.elem_type()).value_or(ElementType::f32);
  // No data file holds it.
  if (type.elem_type() == Proto::BFLOAT16) port.kind = Kind::other;
  for (const auto& size : type.shape().dim()) {
    port.shape.push_back(size.has_dim_value() && size.dim_value() >= 0 ? size.dim_value() : free_size);
    port.size_names.push_back(size.dim_param());
  }
  return port;
}

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Graph read_graph(const ::onnx::GraphProto& proto, const fs::path& folder) {
  Graph graph{.name = proto.name()};
  for (const Proto& tensor : proto.initializer()) graph.initializers[tensor.name()] = read_tensor(tensor, folder);
  for (const auto& input : proto.input()) {
    if (!graph.initializers.contains(input.name())) graph.inputs.push_back(read_port(input));
  }
  for (const auto& output : proto.output()) graph.outputs.push_back(read_port(output));
  for (const ::onnx::NodeProto& each : proto.node()) {
    Node& node = graph.nodes.emplace_back(
        Node{.type = (is_own_domain(each.domain()) ? "" : each.domain() + ".") + each.op_type(),
             .inputs = {each.input().begin(), each.input().end()},
             .outputs = {each.output().begin(), each.output().end()},
             .name = each.name()});
    for (const auto& attribute : each.attribute())
      node.attributes[attribute.name()] = read_attribute(attribute, folder);
  }
  return graph;
}

}  // namespace

std::optional<ElementType> element_type_of(std::int64_t data_type) {
  switch (data_type) {
    case Proto::FLOAT: return ElementType::f32;
    case Proto::DOUBLE: return ElementType::f64;
    case Proto::FLOAT16: return ElementType::f16;
    case Proto::BFLOAT16: return ElementType::bf16;
    case Proto::BOOL:
    case Proto::UINT8: return ElementType::u8;
    case Proto::UINT16: return ElementType::u16;
    case Proto::UINT32: return ElementType::u32;
    case Proto::UINT64: return ElementType::u64;
    case Proto::INT8: return ElementType::i8;
    case Proto::INT16: return ElementType::i16;
    case Proto::INT32: return ElementType::i32;
    case Proto::INT64: return ElementType::i64;
    default: return std::nullopt;
  }
}

Kind kind_of(std::int64_t data_type) {
  const std::optional<ElementType> type = element_type_of(data_type);
  return !type                        ? Kind::other
         : data_type == Proto::BOOL   ? Kind::truth
         : *type <= ElementType::bf16 ? Kind::real
                                      : Kind::whole;
}

Model read(const fs::path& path) {
  ::onnx::ModelProto proto;
  if (const std::string bytes = read_file(path, std::numeric_limits<int>::max());
      !proto.ParseFromString(bytes) || !proto.has_graph()) {
    refuse("{}", bytes.starts_with("version https://git-lfs")
                     ? "it is a Git LFS pointer, not the model; fetch that with 'git lfs pull'"
                     : "it is no ONNX model, or it is cut short");
  }
  Model model{.graph = read_graph(proto.graph(), path.parent_path()), .producer = proto.producer_name()};
  for (const auto& set : proto.opset_import()) {
    if (is_own_domain(set.domain())) model.opset = set.version();
  }
  if (proto.opset_import().empty()) refuse("it names no opset, so it is cut short or older than opset 7");
  return model;
}

}  // namespace ganglion::onnx
