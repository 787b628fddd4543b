// Records what a kernel computes for one element, by running its maths on values that stand for instructions. So the
// CPU can generate one loop for several kernels, and the maths is still written only once.
#pragma once

#include <cstddef>

namespace ganglion {
struct Command;
}

// The functions here have the names of those for floats, and a kernel finds them through their arguments.
namespace ganglion::tracing {

class Tracer;
struct Trace;

// The result of an instruction, or without a tracer a number.
struct Traced {
  Tracer* tracer = nullptr;
  int instruction = -1;
  float number = 0;

  Traced() = default;
  Traced(float number) : number(number) {}  // NOLINT(google-explicit-constructor)
  Traced(Tracer* tracer, int instruction) : tracer(tracer), instruction(instruction) {}
};

// All bits are set where it holds.
struct Condition {
  Traced mask;
};

// Each view is a field of the kernel.
class Tracer {
 public:
  Tracer(const Command& command, Trace& trace) : command_(command), trace_(trace) {}

  Trace& trace() const { return trace_; }
  void follow(const void* kernel);  // before the kernel calls anything else

  struct View {
    const void* field;

    template <class KernelView>
    View(const KernelView& view) : field(&view) {}  // NOLINT(google-explicit-constructor)
  };

  Traced load(View view);
  Traced load_or(View view, float if_empty);
  Traced load_for_row(View view);  // the first value of its own row, or a table's value of the row's number
  void store(View view, Traced value);
  void add(View view, Traced value);
  void store_sum_of_row(View view, Traced term);
  void store_max_of_row(View view, Traced term);  // NaN if any term is

  // Each row of the view gets the sum of the next `count` rows of the table, which are added in their order.
  void store_sum_of_rows(View view, View table, int count);

 private:
  std::size_t position_of(View view) const;

  const Command& command_;
  Trace& trace_;
  const void* kernel_ = nullptr;
};

Traced operator-(Traced a);
Traced operator+(Traced a, Traced b);
Traced operator-(Traced a, Traced b);
Traced operator*(Traced a, Traced b);
Traced operator/(Traced a, Traced b);

Condition operator<(Traced a, Traced b);
Condition operator>(Traced a, Traced b);
Condition operator<=(Traced a, Traced b);
Condition operator==(Traced a, Traced b);
Condition operator!=(Traced a, Traced b);
Condition operator!=(Condition a, Condition b);
Condition operator&&(Condition a, Condition b);
Condition operator||(Condition a, Condition b);
Condition operator!(Condition a);
Condition is_nan(Traced x);
Condition is_raised(Traced x);
Traced choose(Condition holds, Traced chosen, Traced otherwise);
Traced truth(Condition holds);

inline Traced quotient(Traced a, Traced b) { return a / b; }
Traced at_least(Traced x, Traced floor);
Traced at_most(Traced x, Traced ceiling);
Traced sign(Traced x);
Traced as_exponent(Traced x);
Traced copysignf(Traced size, Traced sign);
Traced fabsf(Traced x);
Traced sqrtf(Traced x);
Traced floorf(Traced x);
Traced ceilf(Traced x);
Traced rintf(Traced x);

Traced expf(Traced x);
Traced expm1f(Traced x);
Traced sigmoid(Traced x);
Traced hyperbolic_tangent(Traced x);

Traced logf(Traced x);
Traced log1pf(Traced x);
Traced sinf(Traced x);
Traced cosf(Traced x);
Traced erff(Traced x);
Traced powf(Traced a, Traced b);
Traced atan2f(Traced a, Traced b);
Traced fmodf(Traced a, Traced b);

}  // namespace ganglion::tracing
