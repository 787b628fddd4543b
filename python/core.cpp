// The public C++ interface as it is. The package beside it makes that Python.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "ganglion/ganglion.hpp"

namespace {

namespace nb = nanobind;
using namespace ganglion::api;

using NewArray = nb::ndarray<nb::numpy, float>;
using NewBytes = nb::ndarray<nb::numpy, std::uint8_t>;
using GivenArray = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;
using Callback = std::function<std::vector<GivenArray>(const std::vector<NewArray>&)>;

// Whatever waits for a simulation must let go of the GIL, since a step may call Python.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Action>
auto without_gil(const Action& action) {
  const nb::gil_scoped_release released;
  return action();
}

// It takes over the vector's memory.
template <class Array, class Value>
Array array_over(std::vector<Value> given, const std::vector<std::size_t>& shape) {
  auto* values = new std::vector<Value>(std::move(given));
  const nb::capsule owner(values, [](void* held) noexcept { delete static_cast<std::vector<Value>*>(held); });
  return {values->data(), shape.size(), shape.data(), owner};
}

NewArray array_of(Tensor tensor) {
  return array_over<NewArray>(std::move(tensor.values), {tensor.shape.begin(), tensor.shape.end()});
}

std::vector<NewArray> arrays_of(std::vector<Tensor> tensors) {
  std::vector<NewArray> arrays;
  arrays.reserve(tensors.size());
  for (Tensor& tensor : tensors) arrays.push_back(array_of(std::move(tensor)));
  return arrays;
}

Tensor tensor_of(const GivenArray& array) {
  return {{array.shape_ptr(), array.shape_ptr() + array.ndim()}, {array.data(), array.data() + array.size()}};
}

void define(Project& project, const std::string& type, const std::vector<std::string>& inputs,
            const std::vector<std::pair<std::string, Shape>>& outputs, const Callback& callback) {
  const auto call = [callback](const std::vector<Tensor>& given, std::vector<Tensor>& results) {
    const nb::gil_scoped_acquire held;
    results.clear();
    for (const GivenArray& result : callback(arrays_of(given))) results.push_back(tensor_of(result));
  };
  project.define(type, {inputs, outputs, call});
}

// The spikes go as bytes, which NumPy then views as records.
std::pair<std::vector<NewArray>, std::vector<NewBytes>> record(Simulation& simulation, std::int64_t count,
                                                               const std::vector<std::string>& spiking,
                                                               const std::vector<std::string>& tracked,
                                                               const std::function<bool()>& goes_on) {
  Recording recording = without_gil([&] { return simulation.record(count, spiking, tracked, goes_on); });
  std::vector<NewBytes> records;
  for (std::vector<Spike>& spikes : recording.spikes) {
    const std::size_t bytes = spikes.size() * sizeof(Spike);
    records.push_back(array_over<NewBytes>(std::move(spikes), {bytes}));
  }
  return {arrays_of(std::move(recording.tracked)), records};
}

using Columns = std::vector<std::pair<std::string, std::vector<std::string>>>;
using GivenRows = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using GivenTimes = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Times = nb::ndarray<nb::numpy, double>;

// It keeps the array alive.
Rows rows_over(const GivenRows& array, const Columns& columns, const GivenTimes& times) {
  using enum Rows::Type;
  const nb::dlpack::dtype type = array.dtype();
  if (type != nb::dtype<float>() && type != nb::dtype<double>() && type != nb::dtype<std::uint8_t>())
    throw nb::type_error("rows are float32, float64 or uint8");
  Rows rows{{array.shape_ptr(), array.shape_ptr() + array.ndim()},
            {std::make_shared<GivenRows>(array), array.data()},
            type == nb::dtype<float>()    ? float32
            : type == nb::dtype<double>() ? float64
                                          : uint8,
            {},
            {times.data(), times.data() + times.size()}};
  for (const auto& [name, categories] : columns) rows.columns.push_back({name, categories});
  return rows;
}

nb::capsule capsule_holding(const std::shared_ptr<const void>& values) {
  using Owner = std::shared_ptr<const void>;
  return nb::capsule(new Owner(values), [](void* held) noexcept { delete static_cast<Owner*>(held); });
}

std::tuple<nb::ndarray<nb::numpy, nb::ro>, Columns, Times> parts_of(const Rows& rows) {
  const nb::capsule owner = capsule_holding(rows.values);
  const std::vector<std::size_t> shape(rows.shape.begin(), rows.shape.end());
  const nb::dlpack::dtype type = rows.type == Rows::Type::float32   ? nb::dtype<float>()
                                 : rows.type == Rows::Type::float64 ? nb::dtype<double>()
                                                                    : nb::dtype<std::uint8_t>();
  Columns columns;
  for (const Column& column : rows.columns) columns.emplace_back(column.name, column.categories);
  return {{rows.values.get(), shape.size(), shape.data(), owner, nullptr, type},
          columns,
          array_over<Times>(std::vector(rows.times), {rows.times.size()})};
}

nb::tuple predict(Simulation& simulation, const std::map<std::string, Rows>& inputs, const std::string& answer) {
  Prediction prediction = without_gil([&] { return simulation.predict(inputs, answer); });
  const std::vector<std::size_t> shape(prediction.values.shape.begin(), prediction.values.shape.end());
  const nb::object values =
      prediction.precise.empty()
          ? nb::cast(array_of(std::move(prediction.values)))
          : nb::cast(array_over<nb::ndarray<nb::numpy, double>>(std::move(prediction.precise), shape));
  return nb::make_tuple(values, prediction.classes, prediction.columns, prediction.last_rows);
}

std::string continue_text(Simulation& simulation, const std::string& prompt, std::int64_t length, double temperature,
                          std::optional<std::int64_t> seed, const std::string& answer) {
  return simulation.continue_text(prompt, {length, temperature, seed}, answer);
}

nb::dlpack::dtype dlpack_type(const std::string& name) {
  using enum nb::dlpack::dtype_code;
  const nb::dlpack::dtype_code code = name[0] == 'f' ? Float : name[0] == 'b' ? Bfloat : name[0] == 'u' ? UInt : Int;
  const int bits = std::stoi(name.substr(name.find_first_of("0123456789")));
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), 1};
}

// The GPU's libraries have no tensors that cannot be written, and some refuse to import one.
nb::object view(Simulation& simulation, const std::string& address) {
  const View view = without_gil([&] { return simulation.view(address); });
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  const nb::capsule owner = capsule_holding(view.values);
  const nb::dlpack::dtype type = dlpack_type(view.type);
  if (!view.gpu) {
    return nb::cast(nb::ndarray<nb::array_api, nb::ro>(view.values.get(), shape.size(), shape.data(), owner, nullptr,
                                                       type, nb::device::cpu::value));
  }
  return nb::cast(nb::ndarray<nb::array_api>(const_cast<void*>(view.values.get()), shape.size(), shape.data(), owner,
                                             nullptr, type, nb::device::cuda::value, *view.gpu));
}

// The tensor's own library turns it into dense floats. False if it cannot.
bool write_from_gpu(Simulation& simulation, const std::string& address, nb::handle tensor) {
  nb::ndarray<const float, nb::c_contig, nb::device::cuda> array;
  if (!nb::try_cast(tensor, array)) return false;
  const View values{.shape = {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                    .values = {std::shared_ptr<void>(), array.data()},
                    .gpu = array.device_id()};
  without_gil([&] { simulation.write_from_gpu(address, values); });
  return true;
}

void bind_values(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def(nb::new_([](const GivenRows& array, const Columns& columns, const GivenTimes& times) {
        return new Rows(rows_over(array, columns, times));
      }))
      .def("parts", &parts_of);
  nb::class_<Validation>(module, "Validation").def_ro("step", &Validation::step).def_ro("scores", &Validation::scores);
  nb::class_<NodeOutline>(module, "NodeOutline")
      .def_ro("address", &NodeOutline::address)
      .def_ro("type", &NodeOutline::type)
      .def_ro("inputs", &NodeOutline::inputs);
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param,readability-identifier-naming,modernize-*): nanobind's macro
NB_MODULE(_core, module) {
  // A project that a node's function refers to is a cycle that Python cannot see.
  nb::set_leak_warnings(false);

  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<InputError> input_error(module, "InputError", error);

  bind_values(module);

  nb::class_<Project>(module, "Project")
      .def(nb::init<>())
      .def(nb::init<const Project&>())
      .def_static("open", &Project::open)
      .def_static("from_text", &Project::from_text)
      .def("add", &Project::add)
      .def("remove", &Project::remove)
      .def("set", &Project::set)
      .def("unset", &Project::unset)
      .def("get", &Project::get)
      .def("takes_rows", &Project::takes_rows)
      .def("set_rows", &Project::set_rows)
      .def("rows", &Project::rows)
      .def("outline", &Project::outline)
      .def("text_and_path", &Project::text_and_path)
      .def("define", &define)
      .def("load_plugin", &Project::load_plugin)
      .def("check", &Project::check)
      .def("text", &Project::text)
      .def("save", &Project::save);

  nb::class_<Simulation>(module, "Simulation")
      .def(nb::new_([](const Project& project, const std::string& device, const std::string& executor) {
        return without_gil(
            [copy = project, options = Options{device, executor}] { return new Simulation(copy, options); });
      }))
      .def("record", &record)
      .def("steps_done", &Simulation::steps_done, WithoutGil())
      .def("steps_left", &Simulation::steps_left, WithoutGil())
      .def("device", &Simulation::device, WithoutGil())
      .def("executor", &Simulation::executor, WithoutGil())
      .def("warnings", &Simulation::warnings, WithoutGil())
      .def("blocks", &Simulation::blocks, WithoutGil())
      .def("observe", &Simulation::observe, WithoutGil())
      .def("read", [](const Simulation& self,
                      const std::string& address) { return array_of(without_gil([&] { return self.read(address); })); })
      .def("write",
           [](Simulation& self, const std::string& address, const GivenArray& values) {
             without_gil([&, tensor = tensor_of(values)] { self.write(address, tensor); });
           })
      .def("view", &view)
      .def("write_from_gpu", &write_from_gpu)
      .def("set", &Simulation::set, WithoutGil())
      .def("evaluate", &Simulation::evaluate, WithoutGil())
      .def("validate", &Simulation::validate, WithoutGil())
      .def(
          "start_validation",
          [](Simulation& self, std::int64_t steps, double seconds, const std::string& best, std::int64_t patience) {
            self.start_validation({steps, seconds, best, patience});
          },
          WithoutGil())
      .def("is_validating", &Simulation::is_validating, WithoutGil())
      .def("has_run_out_of_patience", &Simulation::has_run_out_of_patience, WithoutGil())
      .def("finish_validation", &Simulation::finish_validation, WithoutGil())
      .def("validations", &Simulation::validations, WithoutGil())
      .def("predict", &predict)
      .def("continue_text", &continue_text, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), WithoutGil())
      .def("set_rows", &Simulation::set_rows, WithoutGil())
      .def("project", &Simulation::project, WithoutGil())
      .def("written_constants", &Simulation::written_constants, WithoutGil())
      .def("save", &Simulation::save, WithoutGil())
      .def("load", &Simulation::load, WithoutGil())
      .def("resume", &Simulation::resume, WithoutGil())
      .def("export_onnx", &Simulation::export_onnx, WithoutGil())
      .def("export_nir", &Simulation::export_nir, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());

  using Path = std::filesystem::path;
  module.def(
      "import_model",
      [](const Path& model, const Path& project, const Path& weights, const Shape& shape, const std::string& loss,
         const std::map<std::string, Shape>& shapes, std::optional<double> dt) {
        return import_model(model, project, {weights, shape, loss, shapes, dt});
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def("version", &version);
}
