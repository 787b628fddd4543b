// What a kernel may declare of itself, after its name in GANGLION_KERNEL. No trait changes a result: each lets the
// compiler or the CPU's loops take a faster way. A trait that is misspelt, or that does not fit the kernel, fails to
// build. A GPU's compiler never sees them.
#pragma once

#ifndef __CUDACC__

#include <concepts>
#include <type_traits>

#include "kernels/core/grid.hpp"
#include "kernels/core/team.hpp"
#include "kernels/core/views.hpp"

namespace ganglion::kernels {

template <class Kernel>
concept ElementKernel = requires(const Kernel kernel) {
  kernel(0, 0);
};

// See grid.hpp.
template <class Kernel>
concept GridKernel = requires(const Kernel kernel) {
  { kernel.grid() } -> std::same_as<Grid>;
  kernel.along(0)(0, 0, 0, 0);
};

template <auto Member, class Kernel, class Type>
concept FieldOf = std::same_as<decltype(Member), Type Kernel::*>;

enum class PatternKind {
  none,
  clear,
  row_vector_addition,
  clamp_at_zero,
  scaled_subtraction,
  plane_reading,
  row_fill,
  row_reduction,
  middle_sum,
  own_parts,
  spike_delivery,
  long_elements,
};

// What the kernel computes, in terms that the compiler has rules for. It declares one of these at most.

// target = 0
template <auto Target>
struct StoresZero {
  static constexpr PatternKind pattern = PatternKind::clear;
  static constexpr auto target = Target;

  template <class Kernel>
  static constexpr bool fits = std::remove_cvref_t<decltype(Kernel{}.*Target)>::access == Access::write;
};

// target += source, where every row gets the same source
template <auto Source, auto Target>
struct AddsRowVector {
  static constexpr PatternKind pattern = PatternKind::row_vector_addition;
  static constexpr auto source = Source;
  static constexpr auto target = Target;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Source, Kernel, PerColumn<>> && FieldOf<Target, Kernel, InOut<>>);
};

// target = max(source, 0), in those launches for which the member function `When` is true
template <auto Source, auto Target, auto When>
struct ClampsAtZero {
  static constexpr PatternKind pattern = PatternKind::clamp_at_zero;
  static constexpr auto source = Source;
  static constexpr auto target = Target;
  static constexpr auto when = When;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Source, Kernel, In<>> && FieldOf<Target, Kernel, Out<>> &&
                                std::same_as<decltype(When), bool (Kernel::*)() const>);
};

// target -= scale * source
template <auto Scale, auto Source, auto Target>
struct SubtractsScaled {
  static constexpr PatternKind pattern = PatternKind::scaled_subtraction;
  static constexpr auto scale = Scale;
  static constexpr auto source = Source;
  static constexpr auto target = Target;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Scale, Kernel, One<>> && FieldOf<Source, Kernel, In<>> &&
                                FieldOf<Target, Kernel, InOut<>>);
};

// A row is `Planes` planes, and each needs only the same plane of the same row of the source.
template <auto Source, auto Planes>
struct ReadsPlanes {
  static constexpr PatternKind pattern = PatternKind::plane_reading;
  static constexpr auto source = Source;
  static constexpr auto planes = Planes;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Source, Kernel, Table<>> && FieldOf<Planes, Kernel, int>);
};

// Every value in a row of the target is that row's one value of the source.
template <auto Source, auto Target>
struct FillsRows {
  static constexpr PatternKind pattern = PatternKind::row_fill;
  static constexpr auto source = Source;
  static constexpr auto target = Target;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Source, Kernel, In<>> && FieldOf<Target, Kernel, Out<>>);
};

// The target gets one value for each row of the source, by the Reducer that the member function `Kind` names. A NaN in
// a row makes its maximum and its argmax NaN, and the first of equal maxima counts.
template <auto Source, auto Target, auto Kind>
struct ReducesRows {
  static constexpr PatternKind pattern = PatternKind::row_reduction;
  static constexpr auto source = Source;
  static constexpr auto target = Target;
  static constexpr auto reducer = Kind;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Source, Kernel, In<>> && FieldOf<Target, Kernel, Out<>> &&
                                std::same_as<decltype(Kind), Reducer (Kernel::*)() const>);
};

// target [rows, columns] = all of the source as [rows, count, columns], summed over its middle axis
template <auto Source, auto Target>
struct SumsMiddleAxis {
  static constexpr PatternKind pattern = PatternKind::middle_sum;
  static constexpr auto source = Source;
  static constexpr auto target = Target;

  template <class Kernel>
  static constexpr bool fits = (FieldOf<Source, Kernel, Table<>> && FieldOf<Target, Kernel, Out<>>);
};

// Each of its tables is an equal part for each launched row, and a row's number serves only to find those parts.
struct KeepsToOwnParts {
  static constexpr PatternKind pattern = PatternKind::own_parts;

  template <class Kernel>
  static constexpr bool fits = ElementKernel<Kernel>;
};

// Its rows are teams that share out the connections of this step's spikes, and rows × columns is about how many those
// are. The CPU gives each thread one run of rows.
struct DeliversSpikes {
  static constexpr PatternKind pattern = PatternKind::spike_delivery;

  template <class Kernel>
  static constexpr bool fits = !ElementKernel<Kernel>;
};

// Each element is a loop of a microsecond or more, so a few of them are worth a thread of the CPU.
struct HasLongElements {
  static constexpr PatternKind pattern = PatternKind::long_elements;

  template <class Kernel>
  static constexpr bool fits = ElementKernel<Kernel>;
};

// `lines_from(row)` tells what the kernel adds to `Result`. The CPU can then use that without storing it.
template <auto Result>
struct AddsScaledLines {
  static constexpr auto scaled_lines = Result;

  template <class Kernel>
  static constexpr bool fits = FieldOf<Result, Kernel, Sum<>>&& requires(const Kernel kernel) {
    { kernel.lines_from(0) } -> std::same_as<ScaledLines>;
  };
};

// Where its values may lie.

// It uses the numbers of its row and column only to index its views, so the compiler may reorder or regroup its
// elements. A row kernel also indexes them only with what its team hands it, or with 0 where a row has one value.
struct Pointwise {
  template <class Kernel>
  static constexpr bool fits = true;
};

// It is a part of a layer, whose values are no indices or counts, so with `precision: bf16` they may be stored so.
struct AllowsBf16 : Pointwise {};

// Its rows are images of `Channels` planes. `Twin` has the same fields, and does the same for images with their
// channels last, launched with a row for each pixel. A view that is a PerColumn there has a value for each channel.
template <class Twin, auto Channels>
struct WithChannelsLast {
  using ChannelsLast = Twin;
  static constexpr auto channels_field = Channels;

  template <class Kernel>
  static constexpr bool fits = FieldOf<Channels, Kernel, int> && sizeof(Twin) == sizeof(Kernel);
};

// Values that the CPU makes constants of, in a loop of their own. A kernel declares one of these at most.

// A loop for each value of an enum that ends in `count`, since a switch inside a loop stops vectorisation.
template <auto Field>
struct SwitchesOn {
  static constexpr auto switch_field = Field;

  template <class Kernel>
  static constexpr bool fits = requires(Kernel kernel) {
    std::remove_cvref_t<decltype(kernel.*Field)>::count;
  };
};

// A loop for each of the two usual windows, whose tests and divisions then fold away.
template <auto Field>
struct SlidesWindow {
  static constexpr auto window_field = Field;

  template <class Kernel>
  static constexpr bool fits = FieldOf<Field, Kernel, Window>;
};

// A loop for when a whole number is 1. `Path` leads to it through the kernel's fields.
template <auto... Path>
struct UsuallyOne {
  template <class Kernel>
  GANGLION_INLINE static auto& usually_one(Kernel& kernel) {
    return (kernel.*....*Path);
  }

  template <class Kernel>
  static constexpr bool fits = std::same_as<decltype(usually_one(std::declval<Kernel&>())), int&>;
};

// Other loops for the CPU.

// `trace(tracer)` does what the body does on traced values, from which the CPU generates one loop for several kernels.
// It stores nothing in a launch that it cannot express. See engine/ir/tracer.hpp.
struct Traceable {
  template <class Kernel>
  static constexpr bool fits = true;  // only kernel_reflection.hpp has the tracer to try it with
};

// The body is a few exact operations, so it gets a second loop for rows of whole vectors.
struct Light {
  template <class Kernel>
  static constexpr bool fits = ElementKernel<Kernel>;
};

// In that loop, `along(row)` gives a body (int column) that has loaded what the row's elements share.
struct HoistsRow : Light {
  template <class Kernel>
  static constexpr bool fits = requires(const Kernel kernel) {
    kernel.along(0)(0);
  };
};

// `whole_rows(first, end, columns)` does those rows in the loops' place, or returns false.
struct DoesWholeRows {
  template <class Kernel>
  static constexpr bool fits = requires(const Kernel kernel) {
    { kernel.whole_rows(0, 0, 0) } -> std::same_as<bool>;
  };
};

// `run_of_columns(row, first, end)` does those elements in the loops' place. `first` is a multiple of 32.
struct DoesRunsOfColumns {
  template <class Kernel>
  static constexpr bool fits = requires(const Kernel kernel) {
    kernel.run_of_columns(0, 0, 0);
  };
};

// `whole_line(row, column, plane, y)` does the same for a line of a grid.
struct DoesWholeLine {
  template <class Kernel>
  static constexpr bool fits = GridKernel<Kernel>&& requires(const Kernel kernel) {
    { kernel.whole_line(0, 0, 0, 0) } -> std::same_as<bool>;
  };
};

// `whole_lines(row, column, plane, band)` does the same for several lines.
struct DoesWholeLines {
  template <class Kernel>
  static constexpr bool fits = GridKernel<Kernel>&& requires(const Kernel kernel) {
    { kernel.whole_lines(0, 0, 0, Band{}) } -> std::same_as<bool>;
  };
};

template <class Trait, class Kernel>
consteval bool check_trait() {
  static_assert(Trait::template fits<Kernel>, "the kernel lacks what this trait needs; see kernels/core/traits.hpp");
  return true;
}

template <class Trait>
concept NamesPattern = requires {
  Trait::pattern;
};

template <class Trait, class Kernel>
concept FixesOne = requires(Kernel kernel) {
  Trait::usually_one(kernel);
};

template <class Trait>
concept FixesKind = requires {
  Trait::switch_field;
};

template <class Trait>
concept FixesWindow = requires {
  Trait::window_field;
};

template <class Kernel, class... Declared>
struct TraitList : Declared... {
  static_assert((check_trait<Declared, Kernel>() && ...));
  static_assert((0 + ... + int{NamesPattern<Declared>}) <= 1, "a kernel has one pattern at most");
  static_assert((0 + ... + int{FixesOne<Declared, Kernel> || FixesKind<Declared> || FixesWindow<Declared>}) <= 1,
                "a kernel's loops are specialised on one field at most");
};

// GANGLION_KERNEL specialises it, as a TraitList with the kernel's `name`.
template <class Kernel>
struct Traits;

template <class Kernel, class Trait>
concept Declares = std::is_base_of_v<Trait, Traits<Kernel>>;

}  // namespace ganglion::kernels

#endif
