#include "engine/cuda/actions.hpp"

#include "base/error.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion::cuda {

// Loops are unrolled, and a graph beyond this takes minutes to build.
constexpr std::size_t most_launches = 250'000;

RunnableGraph make_runnable(const RecordedGraph& recorded, const Gpu& gpu) {
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, recorded.get(), 0), "building a graph");
  RunnableGraph graph(executable, driver().cuGraphExecDestroy);
  check(driver().cuGraphUpload(executable, gpu.stream()), "uploading a graph");
  return graph;
}

Actions::Actions(Gpu& gpu, const Plan& plan, Memory& memory)
    : gpu_(gpu),
      lifetimes_(plan.lifetimes),
      workspace_(memory, lifetimes_),
      precision_(plan.precision),
      branches_(gpu),
      precompiled_(gpu) {
  gpu_.make_current();
  const FusedSource source = write_fused_source(plan, memory.blocks());
  load(source.module);
  if (plan.overlap) doubled_ = plan.overlap->doubled;
  bind(source.closing, {false, {}}, closing_);
  launches_per_step_ = launches_;
  for (const int parity : {0, 1}) {
    if (!plan.overlap) break;
    launches_ = 0;
    bind(source.opening, {parity == 1, {}}, opening_[parity]);
    bind(source.inner, {parity == 1, {}}, inner_[parity]);
  }
  if (dnn_) dnn_->choose_engines();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver was loaded when this was made
Actions::~Actions() {
  for (CUmodule module : modules_) gpu_.unload_module(module);
  for (const auto& [bytes, mail] : mail_) gpu_.release(mail);
}

void Actions::load(const Module& fused) {
  if (fused.kernels.empty()) return;
  for (const std::string& image : compile_in_parts(fused, gpu_.architecture()))
    modules_.push_back(gpu_.load_module(image.c_str()));
  for (std::size_t number = 0; number < fused.kernels.size(); ++number)
    module_of_[fused.kernels[number].name] = modules_[number % modules_.size()];
}

void Actions::enqueue(std::int64_t steps) {
  for (const Action& action : opening_[(steps - 1) % 2]) action();
  for (std::int64_t to_come = steps - 1; to_come >= 0; --to_come) {
    for (const Action& action : to_come == 0 || inner_[0].empty() ? closing_ : inner_[to_come % 2]) action();
  }
}

Action Actions::bind_unfused(const Plan& plan, const Shifts& shifts) {
  launches_ = 0;
  Action action = bind_all(write_fused_source(plan, workspace_.blocks()).closing, {false, shifts});
  if (dnn_) dnn_->choose_engines();
  return action;
}

Action Actions::bind_all(const Calls& calls, const Frame& frame) {
  List actions;
  bind(calls, frame, actions);
  return [actions = std::move(actions)] {
    for (const Action& action : actions) action();
  };
}

std::byte* Actions::address(BlockVersion version, const Frame& frame) {
  const bool in_twin = doubled_.contains(version.block) && frame.odd != version.next_step;
  return (in_twin ? workspace_.memory().twin(version.block) : workspace_.address(version.block)) +
         workspace_.shift_in_bytes(version.block, frame.shifts);
}

void Actions::bind(const Calls& calls, const Frame& frame, List& actions) {
  for (const Call& call : calls) {
    if (const auto* repeat = std::get_if<Repeat>(&call.what)) {
      for (int turn = 0; turn < repeat->count; ++turn)
        bind(call.body, {frame.odd, repeat->shifts_at(turn, frame.shifts)}, actions);
      continue;
    }
    if (std::holds_alternative<SideBySide>(call.what)) {
      actions.push_back(bind_side_by_side(call.body, frame));
      continue;
    }
    if (++launches_ > most_launches) {
      refuse("a step takes more than {} launches on the GPU; shorten its windows, loops or sequences, or use the CPU",
             most_launches);
    }
    if (const auto* branch = std::get_if<Branch>(&call.what)) {
      const Action body = bind_all(call.body, frame);
      actions.emplace_back(
          [this, signal = address({branch->signal, false}, frame), body] { branches_.enqueue(signal, body); });
    } else if (const auto* kernel = std::get_if<KernelCall>(&call.what)) {
      actions.push_back(bind(*kernel, frame));
    } else {
      actions.push_back(bind(std::get<CommandCall>(call.what), frame));
    }
  }
}

Action Actions::bind_side_by_side(const Calls& calls, const Frame& frame) {
  List strands;
  std::array<Calls, std::tuple_size_v<decltype(blas_)>> products;
  std::size_t next = 0;
  for (const Call& call : calls) {
    if (const auto* library = std::get_if<CommandCall>(&call.what)) {
      // A larger product fills the GPU by itself, and convolutions share one workspace.
      constexpr std::int64_t most_work = std::int64_t{1} << 31U;
      const Command& command = library->job->commands.front();
      products.at(command.is_product() && command.work() <= most_work ? next++ % products.size() : 0).push_back(call);
    } else {
      strands.push_back(bind_all({call}, frame));
    }
  }
  for (std::size_t index = products.size(); index-- > 0;) {
    if (!products.at(index).empty())
      strands.insert(strands.begin(), bind_all(products.at(index), {frame.odd, frame.shifts, index}));
  }
  return [this, strands = std::move(strands)] { branches_.enqueue_side_by_side(strands); };
}

Blas& Actions::blas(const Frame& frame) {
  std::optional<Blas>& own = blas_.at(frame.blas_index);
  return own ? *own : own.emplace(gpu_, precision_);
}

Action Actions::bind(const KernelCall& call, const Frame& frame) {
  std::vector<std::byte*> pointers;
  for (const BlockVersion version : call.parameters) pointers.push_back(address(version, frame));
  const int shared_bytes = call.dynamic_shared_bytes();
  CUfunction function = Gpu::function(module_of_.at(call.kernel), call.kernel, shared_bytes);
  if (call.shape.mail_bytes > 0) {
    std::byte*& mail = mail_[call.shape.mail_bytes];
    if (mail == nullptr) mail = gpu_.allocate(call.shape.mail_bytes);
    if (mail == nullptr) throw std::runtime_error(gpu_.name() + " has no memory left for a recurrence");
    pointers.push_back(mail);
  }
  return [this, function, shape = call.shape, shared_bytes, pointers]() mutable {
    std::vector<void*> parameters;
    parameters.reserve(pointers.size());
    for (std::byte*& pointer : pointers) parameters.push_back(&pointer);
    if (shape.mail_bytes == 0)
      return gpu_.launch(function, shape.thread_blocks, parameters.data(), shape.threads, shared_bytes);
    gpu_.clear({pointers.back(), shape.mail_bytes});
    gpu_.launch_cooperatively(function, shape.thread_blocks, parameters.data(), shape.threads, shared_bytes);
  };
}

Action Actions::bind(const CommandCall& call, const Frame& frame) {
  const Command& command = call.job->commands.front();
  const auto on_host = [&](const auto& visit) -> Action {
    return [this, &command, &visit] { workspace_.memory().run(command, visit); };
  };
  const auto unrolled = []() -> Action { throw std::logic_error("a command with a body is no single call"); };
  return command.visit(
      [&](const Launch&) { return precompiled_.bind(command, workspace_, frame.shifts); },
      [&](const Gemm&) { return bind_product(call, frame); },
      [&](const Convolve&) {
        if (!dnn_) dnn_.emplace(gpu_, precision_);
        const auto start = [&](ConvolutionPart part) { return address(command.operand(part), call, frame); };
        return dnn_->bind(command, {.images = start(ConvolutionPart::images),
                                    .weights = start(ConvolutionPart::weights),
                                    .maps = start(ConvolutionPart::maps)});
      },
      [&](const Host& host) { return on_host(host); }, [&](const AllReduce& sum) { return on_host(sum); },
      [](const Reduce&) -> Action { throw std::logic_error("only a resident kernel has a Reduce"); },
      [](const BandSum&) -> Action { throw std::logic_error("only a fused plan has a BandSum"); },
      [&](const Repeat&) { return unrolled(); }, [&](const Branch&) { return unrolled(); });
}

std::byte* Actions::address(const Operand& operand, const CommandCall& call, const Frame& frame) {
  return address({operand.block, call.next_step}, frame) + operand.offset() * element_size(operand.type);
}

Action Actions::bind_product(const CommandCall& call, const Frame& frame) {
  const std::vector<Command>& commands = call.job->commands;
  const MatrixProduct product = commands.front().product();
  const auto start = [&](const Operand& operand) { return address(operand, call, frame); };
  const auto into = [&](const Operand& result) {
    return ProductAddresses{start(product.a), start(product.b), start(result)};
  };
  if (is_vector_product(commands.front())) return bind_vector_product(gpu_, product, into(product.result));
  if (commands.size() == 1) return blas(frame).bind(product, into(product.result));

  const auto with_epilogue = [&](const Operand& result, bool clamps) {
    return blas(frame).lt().bind(product, into(result), start(as_row_vector_addition(commands[1])->vector), clamps);
  };
  if (commands.size() == 2) return with_epilogue(product.result, false);
  Action clamped = with_epilogue(as_clamp_at_zero(commands[2])->target, true);
  if (call.job->unstored.contains(product.result.block)) return clamped;
  // Sums that are observed cost a second product, so that observing changes no result.
  return [sums = with_epilogue(product.result, false), clamped] {
    sums();
    clamped();
  };
}

}  // namespace ganglion::cuda
