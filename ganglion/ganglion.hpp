// Ganglion inside a C++ program. docs/embedding.md has an example, and Python's module is built on this.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ganglion::api {

// A failure while running, such as an Assert's, a loss that turns NaN, or a full disk.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A wrong call, project or file.
class InputError : public Error {
 public:
  using Error::Error;
};

using Shape = std::vector<std::int64_t>;

// Row-major.
struct Tensor {
  Shape shape;
  std::vector<float> values;
};

// Row-major values where they lie. They stay valid for as long as the pointer is held.
struct View {
  Shape shape;
  std::shared_ptr<const void> values;
  std::string type = "f32";  // or another of f64, f16, bf16, i8 to i64 and u8 to u64
  std::optional<int> gpu;    // CUDA's number for the one that holds them, in its primary context
};

// Of a table. If it has categories, each of its values is the index of one, or NaN for none.
struct Column {
  std::string name;
  std::vector<std::string> categories;
};

// Data of any size, which is shared and never copied. Nobody may change it afterwards.
struct Rows {
  enum class Type { float32, float64, uint8 };

  Shape shape;                         // with the rows first
  std::shared_ptr<const void> values;  // row-major
  Type type = Type::float32;
  std::vector<Column> columns;  // empty unless it is a table
  std::vector<double> times;    // optionally each row's, in seconds since 1970, by which windows check their order

  static Rows of(Tensor tensor);
};

// A model's answer for each row.
struct Prediction {
  Tensor values;
  std::vector<double> precise;          // the same values, only where the targets need more digits than floats have
  std::vector<std::string> classes;     // if the values are their probabilities; one value is that of the second of two
  std::vector<std::string> columns;     // a name for each value of a row
  std::vector<std::int64_t> last_rows;  // if the samples are windows, the input's row at which each ends, from 0
};

// As --length, --temperature and --seed beside --prompt.
struct TextOptions {
  std::int64_t length = 200;
  double temperature = 1;
  std::optional<std::int64_t> seed;
};

// As --validate-every, --best and --patience. What is 0 or empty stays as it was, or else has its default.
struct ValidationOptions {
  std::int64_t every_steps = 0;
  double every_seconds = 0;
  std::string best;
  std::int64_t patience = 0;
};

struct Validation {
  std::int64_t step = 0;
  std::map<std::string, double> scores;
};

struct NodeOutline {
  std::string address;
  std::string type;
  std::vector<std::string> inputs;  // the addresses of blocks
};

// A value of 1 in a block of zeros and ones.
struct Spike {
  std::int64_t step;    // counted from 1, so the last step that ran is steps_done()
  std::int32_t neuron;  // the place in its row
  std::int32_t row;     // of the batch
};

// Each has an entry for each block that was asked for, in that order.
struct Recording {
  std::vector<Tensor> tracked;
  std::vector<std::vector<Spike>> spikes;  // by step, row and neuron
};

// A node type that calls back into the program at each step.
struct Function {
  std::vector<std::string> inputs;                     // the names of its ports
  std::vector<std::pair<std::string, Shape>> outputs;  // of its blocks, with the batch first

  // Gets a tensor for each input, and fills in the values of each output. What it throws leaves Simulation::step,
  // with that step half done.
  std::function<void(const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs)> call;
};

// What a project file holds. Values are YAML, as after --set. It may be invalid until a simulation is made of it.
class Project {
 public:
  // Empty, with its paths relative to the working directory.
  Project();
  static Project open(const std::filesystem::path& path);
  static Project from_text(const std::string& yaml, const std::filesystem::path& path = "project");

  Project(const Project& other);
  Project& operator=(const Project& other);
  ~Project();

  // `inputs` is given like a property.
  void add(const std::string& address, const std::string& type,
           const std::vector<std::pair<std::string, std::string>>& properties = {});
  void remove(const std::string& address);

  // A property such as net.rate, or a top-level key such as seed.
  void set(const std::string& address, const std::string& value);

  void unset(const std::string& address);

  // What is set there, or else the default, as JSON that `set` takes. Empty if there is neither, or if rows are set.
  std::optional<std::string> get(const std::string& address) const;

  // The address is a Dataset's `values`, `target_values`, `test_values` or `test_target_values`. The rows also take
  // the place of the file that it may have for the same purpose.
  bool takes_rows(const std::string& address) const;
  void set_rows(const std::string& address, const Rows& rows);
  std::map<std::string, Rows> rows() const;

  // The nodes other than groups, as far as they can be read.
  std::vector<NodeOutline> outline() const;

  // More types for this project and its copies. A file names them, and holds neither.
  void define(const std::string& type, Function function);
  void load_plugin(const std::filesystem::path& library);

  // Returns the warnings, and throws an InputError with every error.
  std::vector<std::string> check() const;

  // It names the rows that were set, but does not hold them.
  std::string text() const;

  // What from_text needs to make the same project in any working directory.
  std::pair<std::string, std::filesystem::path> text_and_path() const;

  // Rows are written to files beside it. Relative paths are rewritten, so that they find the same files from there. A
  // project at that path which this one did not read or write is first kept under another name, and the result says so.
  std::vector<std::string> save(const std::filesystem::path& path) const;

 private:
  friend class Simulation;
  struct State;
  std::unique_ptr<State> state_;
};

struct Options {
  std::string device = "auto";
  std::string executor = "auto";
};

// A project on a device. Calls from several threads take turns. One that was moved from can only be assigned to.
class Simulation {
 public:
  explicit Simulation(const Project& project, const Options& options = {});
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  ~Simulation();

  // Returns the `tracked` blocks in their order, each as [steps, its shape...]. `goes_on` is asked about every 10 ms,
  // between two steps, and ends the run early with false.
  std::vector<Tensor> step(std::int64_t count = 1, const std::vector<std::string>& tracked = {},
                           const std::function<bool()>& goes_on = {});

  // As `step`, and also returns the spikes of the `spiking` blocks, which costs far less than tracking them. A value
  // there other than 0 or 1 is an Error.
  Recording record(std::int64_t count, const std::vector<std::string>& spiking,
                   const std::vector<std::string>& tracked = {}, const std::function<bool()>& goes_on = {});

  std::int64_t steps_done() const;

  // Until the project's `steps`. Throws an InputError if it has none.
  std::int64_t steps_left() const;

  std::string device() const;
  std::string executor() const;
  std::vector<std::string> warnings() const;

  // Those that `read` takes: outputs, weights, state and constants.
  std::map<std::string, Shape> blocks() const;

  // Keeps a working block, such as a gradient, from the next step on, so that `read` takes it too.
  void observe(const std::string& address);

  Tensor read(const std::string& address) const;

  // The block's own memory, which is only to be read, and shows each later step once that has returned. Every later
  // call first waits for all work on the GPU, which may still read it. While a view lives, `resume` and `set_rows`
  // throw.
  View view(const std::string& address);

  // Of a weight, state or constant. Any other block is computed anew by each step.
  void write(const std::string& address, const Tensor& tensor);

  // The same from floats on a GPU, once all work there is done. Axes of one may be left out. A constant or a state is
  // copied within the GPU, while a weight is checked on the host.
  void write_from_gpu(const std::string& address, const View& values);

  // A property that can change during a run: a network's rate or a slider's value.
  void set(const std::string& address, const std::string& value);

  // One pass over the test data with learning off.
  std::map<std::string, double> evaluate();

  // The same over the validation rows.
  std::map<std::string, double> validate();

  // From now on, steps validate when that is due. A resume starts this by itself if the saved run chose its weights.
  // Right after `finish_validation` it goes back to the latest weights, and on with the same choice.
  void start_validation(const ValidationOptions& options);
  bool is_validating() const;  // also right after `finish_validation`

  // Steps do not end by themselves then, so `goes_on` is to ask this. It is asked after each validation.
  bool has_run_out_of_patience() const;

  // Puts the best weights in place, and returns their validation. Later steps go on from them, and do not validate.
  std::optional<Validation> finish_validation();
  std::vector<Validation> validations() const;

  // As `ganglion predict`, with rows for each Dataset that the answer depends on. An empty address stands for the usual
  // Dataset, and an empty `answer` for the usual block.
  Prediction predict(const std::map<std::string, Rows>& inputs, const std::string& answer = "");

  // As `ganglion predict --prompt`. Returns what it adds to the prompt.
  std::string continue_text(const std::string& prompt, const TextOptions& options = {}, const std::string& answer = "");

  // As Project::set_rows, for all at once. Weights, state and scaling stay, and validation ends.
  void set_rows(const std::map<std::string, Rows>& rows);

  // With all that was set since.
  Project project() const;

  // Those that `write` has changed. Neither the project nor a checkpoint holds their values.
  std::vector<std::string> written_constants() const;

  // As --save, --load and --resume. Like `evaluate` they add to the warnings.
  void save(const std::filesystem::path& path) const;
  void load(const std::filesystem::path& path);
  void resume(const std::filesystem::path& path);

  // As `ganglion export`. Returns its warnings.
  std::vector<std::string> export_onnx(const std::filesystem::path& path,
                                       const std::vector<std::string>& outputs = {}) const;
  std::vector<std::string> export_nir(const std::filesystem::path& path, const std::vector<std::string>& outputs = {},
                                      const std::vector<std::string>& inputs = {}, std::optional<double> dt = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // with its views
};

// What is empty is left out.
struct ImportOptions {
  std::filesystem::path weights;  // Darknet's
  Shape shape;
  std::string loss;
  std::map<std::string, Shape> shapes;  // in place of `shape`, for several inputs by their names
  std::optional<double> dt;             // the seconds of a time step, for NIR
};

// As `ganglion import`. Returns its warnings.
std::vector<std::string> import_model(const std::filesystem::path& model, const std::filesystem::path& project,
                                      const ImportOptions& options = {});

std::string version();

}  // namespace ganglion::api
