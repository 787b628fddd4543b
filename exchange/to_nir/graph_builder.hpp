// Puts a NIR graph together, from its outputs back. Until it is finished, its unit of time is one step.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "exchange/to_nir/pattern.hpp"
#include "formats/models/nir.hpp"

namespace ganglion::exchange::to_nir {

// A signal, as the outputs of some nodes plus a constant.
struct Sum {
  std::vector<std::string> nodes;
  Pattern constant;
};

Sum operator+(Sum a, const Sum& b);

// A node's input is asked for only after the node is made, so that cycles close.
using Feed = std::function<Sum()>;

// Throws an InputError unless the values are finite, and the same for each row of the batch.
hdf5::Dataset floats_of(const Pattern& values, const Shape& shape);
hdf5::Dataset whole_number_of(std::int64_t number);
hdf5::Dataset whole_numbers_of(const Shape& numbers);

// An error that names its node already.
class Refusal : public InputError {
 public:
  using InputError::InputError;
};

class GraphBuilder {
 public:
  struct Part {
    nir::Node node;
    Shape input;
    Shape output;
    Feed feed;
    bool may_fold = false;  // a Scale, into the weights before it
    std::string owner;
    Pattern constant;  // that its input still lacks
  };

  // Runs `action` for a node of the project, which its errors then name.
  Sum on_behalf_of(const std::string& address, const Feed& action);

  Sum add(const std::string& hint, Part part);
  Sum add_input(const std::string& address, const Shape& shape);
  void add_output(const std::string& address, const Shape& shape, const Feed& feed);

  // The matrix is [outputs, inputs].
  Sum add_matrix(const std::string& hint, const Pattern& matrix, const Shape& shape, const std::optional<Pattern>& bias,
                 const Feed& feed);
  Sum add_delay(const std::string& hint, const Pattern& steps, const Shape& shape, const Feed& feed);
  Sum scaled(const std::string& hint, const Sum& sum, const Pattern& factor, const Shape& shape, bool may_fold);

  void connect();  // which asks for every input
  bool is_read(const std::string& name) const { return !graph_.targets_of(name).empty(); }

  // Renames the inputs, which got their numbers as they were found. The list holds each of them once.
  void number_inputs(const std::vector<std::string>& order);
  nir::Graph finish(std::optional<double> dt);

 private:
  void connect(const std::string& name);
  std::string in_shape(const std::string& source, const Shape& shape);
  std::optional<Pattern> for_each_filter(const std::string& source, const Pattern& values) const;
  void fold_constant(const std::string& name);
  void fold_scale(const std::string& name);
  void add_constant_source(const std::string& name);
  void bypass(const std::string& name);
  void drop_closing_delays();

  nir::Graph graph_;
  std::map<std::string, Part> parts_;
  std::deque<std::string> unconnected_;
  std::string owner_;
};

}  // namespace ganglion::exchange::to_nir
