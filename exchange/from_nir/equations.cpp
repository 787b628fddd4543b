#include "exchange/from_nir/equations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "exchange/nir_time.hpp"

namespace ganglion::exchange {
namespace {

using yaml::Value;

bool are_alike(const std::vector<double>& values) {
  return std::ranges::all_of(values, [&](double value) { return value == values[0]; });
}

std::string bare_number(double value) { return fmt::format("{}", static_cast<float>(value)); }

std::string in_brackets(const std::string& sum) { return sum.find(" + ") == std::string::npos ? sum : "(" + sum + ")"; }

Value declaration(const Shape& shape) {
  Value declared = Value::map(true);
  declared.set("shape", Setting("", shape).value);
  return declared;
}

}  // namespace

bool is_population(const Primitive& it) { return it.type().ends_with("I") || it.type().ends_with("IF"); }

std::string reshaped_text(const std::string& value, const Shape& from, const Shape& to) {
  return from == to ? value : fmt::format("reshape({}, [-1, {}])", value, fmt::join(to, ", "));
}

std::string EquationsText::claim(const std::string& name) {
  std::string free = name;
  for (std::size_t index = 1; !names_.insert(free).second; ++index) free = numbered_name(name, index);
  return free;
}

std::string EquationsText::claim(const Primitive& it, const std::string& key) {
  if (!names_parts_) return claim(key);
  const std::string own = it.name.substr(it.name.rfind('.') + 1);
  return claim(folded(plain_name(own, it.type())) + "_" + key);
}

std::string EquationsText::add_input(const std::string& wire) {
  const auto known = std::ranges::find(wires_, wire);
  if (known != wires_.end()) return input_names_[known - wires_.begin()];
  wires_.push_back(wire);
  return input_names_.emplace_back(claim("x"));
}

std::string EquationsText::add_weights(const std::string& name, const Shape& shape, const std::vector<double>& values,
                                       bool learns) {
  Value& declared = weights_.set(name, declaration(shape));
  if (!learns) declared.set("learn", Value::scalar("false"));
  values_[name] = Array::of_floats(shape, std::vector<float>(values.begin(), values.end()));
  return name;
}

// What all neurons share is a constant, which a user can read and set.
std::string EquationsText::add_values(const Primitive& it, const std::string& key, const std::vector<double>& values,
                                      bool learns) {
  std::string name = claim(it, key);
  if (!are_alike(values)) return add_weights(name, it.output, values, learns);
  constants_.set(name, Value::scalar(bare_number(values[0])));
  return name;
}

std::string EquationsText::add_state(const Primitive& it, const std::string& key, const Shape& shape,
                                     const std::string& start) {
  std::string name = claim(it, key);
  Value& declared = states_.set(name, declaration(shape));
  if (!start.empty()) declared.set("start", Value::scalar(start));
  return name;
}

std::string EquationsText::assign(const Primitive& it, const std::string& key, const std::string& formula) {
  std::string name = claim(it, key);
  code_ += fmt::format("{} = {}\n", name, formula);
  return name;
}

std::string EquationsText::time_step() {
  constants_.set(step_constant, Value::scalar(fmt::format("{}", dt_)));
  return step_constant;
}

std::string EquationsText::share_of_step(const Primitive& it, const std::string& tau) {
  constexpr double rounding = 1e-6;  // of a time constant that is meant to be one step
  const std::vector<double> values = it.each(tau);
  const double shortest = std::ranges::min(values);
  if (shortest <= 0) refuse("its '{}' holds {}, and a time constant must be positive", tau, shortest);
  if (shortest < dt_ * (1 - rounding))
    refuse(
        "its '{}' of {:g} s is shorter than the time step of {:g} s, so it would overshoot; give a shorter time step "
        "(--dt)",
        tau, shortest, dt_);
  const std::string step = time_step();
  return step + " / " + add_values(it, tau, values, false);
}

// Euler's method, in which the voltage sees the current of the same step, as in snnTorch and Norse.
std::string EquationsText::add_neurons(const Primitive& it, const std::string& input) {
  const auto given = [&](const std::string& key) { return add_values(it, key, it.each(key), false); };
  std::string drive = in_brackets(input);
  const bool has_current = it.type().starts_with("Cuba");
  if (has_current) {
    const std::string share = share_of_step(it, "tau_syn");
    const std::string current = add_state(it, "i", it.output);
    code_ += fmt::format("{0} += {1} * ({2} * {3} - {0})\n", current, share, given("w_in"), drive);
    drive = current;
  }
  std::string state;
  std::string voltage;
  std::string offset;
  if (it.type().starts_with("I")) {
    const std::string step = time_step();
    voltage = state = add_state(it, "v", it.output);
    code_ += fmt::format("{} += {} * {} * {}\n", state, step, given("r"), drive);
  } else {
    const std::string share = share_of_step(it, has_current ? "tau_mem" : "tau");
    drive = given("r") + " * " + drive;
    const std::string leak = given("v_leak");
    if (constants_.find(leak) != nullptr) {
      voltage = state = add_state(it, "v", it.output, leak);
      code_ += fmt::format("{0} += {1} * ({2} - {0} + {3})\n", state, share, leak, drive);
    } else {
      // A state cannot start from weights, so it holds the height above them.
      state = add_state(it, "lift", it.output);
      code_ += fmt::format("{0} += {1} * ({2} - {0})\n", state, share, drive);
      voltage = assign(it, "v", leak + " + " + state);
      offset = " - " + leak;
    }
  }
  if (!it.type().ends_with("IF")) return voltage;
  std::string spikes = assign(it, "spikes", fmt::format("spike({} - {})", voltage, given("v_threshold")));
  code_ += fmt::format("{0} = where({1}, {2}{3}, {0})\n", state, spikes, given("v_reset"), offset);
  return spikes;
}

std::string EquationsText::add_matrix(const Primitive& it, const std::string& input) {
  const std::string weights =
      add_weights(claim(it, "weights"), {it.output[0], it.input[0]}, it.parameter("weight").numbers, true);
  std::string formula = fmt::format("{} @ {}.T", in_brackets(input), weights);
  if (it.type() == "Affine") formula += " + " + add_weights(claim(it, "bias"), it.output, it.each("bias"), true);
  return assign(it, "y", formula);
}

std::vector<double> EquationsText::steps_of(const Primitive& delay) {
  constexpr double longest = 100'000;
  constexpr double rounding = 1e-6;  // of a float
  std::vector<double> steps = delay.each("delay");
  for (double& each : steps) {
    const double exact = each / dt_;
    if (exact < 0 || exact > longest)
      refuse("its delay of {:g} s is not from 0 to {} time steps of {:g} s", each, longest, dt_);
    each = std::round(exact);
    if (std::abs(each - exact) > rounding * exact)
      blueprint_.warn(
          fmt::format("the delays of {} are rounded to whole time steps of {:g} s", quoted_start(delay.name), dt_));
  }
  return steps;
}

// The queue's first row holds the input of `first` steps ago.
std::string EquationsText::read_queue(const Primitive& delay, const std::vector<double>& steps, int first) {
  const auto& [queue, length] = queues_.at(delay.name);
  if (are_alike(steps)) return assign(delay, "y", queue + "[:, -1]");
  const std::string ages = fmt::format("reshape(arange({}), [-1, {}]){}", length,
                                       fmt::join(Shape(delay.output.size(), 1), ", "), first > 0 ? " + 1" : "");
  return assign(delay, "y",
                fmt::format("sum({} * ({} == {}), axis=1)", queue, ages, add_values(delay, "steps", steps, false)));
}

std::string EquationsText::add_held(const Primitive& delay) {
  const std::vector<double> steps = steps_of(delay);
  Shape shape = delay.output;
  shape.insert(shape.begin(), static_cast<std::int64_t>(std::ranges::max(steps)));
  queues_[delay.name] = {add_state(delay, "past", shape), shape[0]};
  return outputs_[delay.name] = read_queue(delay, steps, 1);
}

void EquationsText::hold(const Primitive& delay, const std::string& input) {
  const auto& [queue, length] = queues_.at(delay.name);
  const std::string newest = in_brackets(input) + "[:, None]";
  code_ += length == 1 ? fmt::format("{} = {}\n", queue, newest)
                       : fmt::format("{0} = concat([{1}, {0}[:, :-1]], axis=1)\n", queue, newest);
}

std::string EquationsText::add_earlier(const Primitive& it) {
  if (!earlier_.contains(it.name)) earlier_[it.name] = add_state(it, "before", it.output);
  return earlier_.at(it.name);
}

std::string EquationsText::add(const Primitive& it, const std::string& input) {
  std::string& output = outputs_[it.name];
  if (is_population(it)) return output = add_neurons(it, input);
  if (it.is_linear()) return output = add_matrix(it, input);
  if (it.type() == "Scale") {
    const std::string scale = add_values(it, "scale", it.each("scale"), true);
    return output = assign(it, "y", scale + " * " + in_brackets(input));
  }
  if (it.type() == "Threshold") {
    const std::string threshold = add_values(it, "threshold", it.each("threshold"), false);
    return output = assign(it, "spikes", fmt::format("spike({} - {})", input, threshold));
  }
  if (it.has_window()) refuse("it lies on a cycle, where Ganglion takes no convolution or pooling");
  const std::vector<double> steps = it.type() == "Delay" ? steps_of(it) : std::vector<double>{0};
  if (std::ranges::max(steps) == 0) return output = assign(it, "y", reshaped_text(input, it.input, it.output));
  Shape shape = it.output;
  shape.insert(shape.begin(), static_cast<std::int64_t>(std::ranges::max(steps)) + 1);
  queues_[it.name] = {add_state(it, "past", shape), shape[0]};
  hold(it, input);
  return output = read_queue(it, steps, 0);
}

std::string EquationsText::finish(const std::string& hint, const std::vector<std::string>& outputs) {
  for (const auto& [name, state] : earlier_) code_ += fmt::format("{} = {}\n", state, outputs_.at(name));
  const auto list_of = [](const std::vector<std::string>& names) {
    Value list = Value::list({});
    std::ranges::transform(names, std::back_inserter(list.items), &Value::scalar);
    return list;
  };
  // An export needs it even where the code does not, to turn steps of delay back into seconds.
  time_step();
  std::vector<Setting> settings{{"sequences", list_of(input_names_)}};
  for (const Setting& each :
       {Setting("constants", constants_), Setting("weights", weights_), Setting("state", states_)}) {
    if (!each.value.entries.empty()) settings.push_back(each);
  }
  settings.emplace_back("code", code_);
  settings.emplace_back("outputs", list_of(outputs));
  std::string name = blueprint_.add(hint, "Equations", wires_, settings);
  blueprint_.part(name).input_names = input_names_;
  blueprint_.weights_of(name) = std::move(values_);
  return name;
}

}  // namespace ganglion::exchange
