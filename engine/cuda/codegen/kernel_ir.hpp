// The form in which every GPU kernel is generated: a tree of statements, each with the memory that it touches.
// Expressions stay C++ text, since the arithmetic is in the kernels' own bodies and NVRTC optimises it. What the tree
// adds is what NVRTC cannot know: which threads run a statement, and so where barriers belong.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/compiler/hazards.hpp"

namespace ganglion::cuda {

struct Comment {
  std::string text;  // any text; the printer makes it harmless
};

struct Declaration {
  std::string type;
  std::string name;
  std::string value;  // may be empty
};

// A load or a store, if its statement has an access.
struct Assignment {
  std::string target;
  std::string value;
};

// Of a kernel's body or a device function.
struct FunctionCall {
  std::string function;
  std::vector<std::string> arguments;
};

struct Barrier {
  SyncScope scope;
};

struct Return {};

struct Scope {};

struct Condition {
  std::string test;
};

// Counts from zero.
struct Loop {
  static constexpr int fully = 0;

  std::string counter;
  std::string end;
  int step = 1;
  int unroll = 1;
  std::string type = "int";
};

// Runs its body once, and again for as long as the test holds.
struct Retry {
  std::string test;
};

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  std::variant<Comment, Declaration, Assignment, FunctionCall, Barrier, Return, Scope, Condition, Loop, Retry> what;
  Accesses accesses;  // without those of its body
  Statements body;
  bool is_divergent = false;  // each thread goes its own way through the body, on values that no other needs there
};

// Appends statements. A scope, condition or loop runs its `body` at once to fill itself, and is left out if empty.
class Code {
 public:
  using Body = std::function<void()>;

  void comment(std::string text) { add({Comment{std::move(text)}}); }
  void declare(std::string type, std::string name, std::string value = "");
  void alias(std::string name, std::string type) { declare("using", std::move(name), std::move(type)); }
  void assign(std::string target, std::string value) { add({Assignment{std::move(target), std::move(value)}}); }
  void load(std::string target, std::string source, MemoryAccess access);
  void store(std::string target, std::string value, MemoryAccess access);
  void call(std::string function, std::vector<std::string> arguments = {}, Accesses accesses = {});
  void leave() { add({Return{}}); }

  // Only for what accesses cannot say, such as reused room or double buffers. `insert_barriers` finds the others.
  void barrier(SyncScope scope);

  void scope(const Body& body) { nest({Scope{}}, body); }

  // All threads of a team decide alike, or go through the iterations together. The test may read memory.
  void if_uniform(std::string test, const Body& body, Accesses reads = {});
  void repeat(Loop loop, const Body& body) { nest({std::move(loop)}, body); }

  // Each thread decides for itself, or takes its own elements. No barrier can stand inside.
  void if_divergent(std::string test, const Body& body) { nest({Condition{std::move(test)}, {}, {}, true}, body); }
  void for_each(Loop loop, const Body& body) { nest({std::move(loop), {}, {}, true}, body); }
  void retry_while(std::string test, const Body& body) { nest({Retry{std::move(test)}, {}, {}, true}, body); }

  void append(const Code& code);

  bool empty() const { return statements_.empty(); }
  Statements take() { return std::move(statements_); }

 private:
  void add(Statement statement) { statements_.push_back(std::move(statement)); }
  void nest(Statement statement, const Body& body);

  Statements statements_;
};

// Variables that are named after something in the project. Expressions hold only a placeholder such as `$3`, so a
// user's text never reaches the compiler, and kernels that differ in nothing but names have one source.
class Symbols {
 public:
  enum Kind : char { global = 'g', shared = 's', local = 'r' };

  struct Symbol {
    Kind kind;
    std::string hint;
  };

  // Returns the placeholder.
  std::string add(Kind kind, std::string hint);
  const std::vector<Symbol>& all() const { return symbols_; }

 private:
  std::vector<Symbol> symbols_;
};

struct Kernel {
  std::string name;
  std::vector<std::string> comments;
  std::vector<std::string> parameters;
  Statements body;
  Symbols symbols;
  int workers = 0;    // the threads of a thread block,
  int producers = 0;  // and those of its producer warp, which come last
  int cluster_blocks = 1;
  std::optional<int> blocks_per_multiprocessor;  // that the compiler must leave registers for

  int threads() const { return workers + producers; }
};

// Kernels that are compiled together.
struct Module {
  std::vector<Kernel> kernels;
};

// Puts the narrowest barrier that will do before each statement with a hazard, and at the end of each loop whose next
// iteration has one.
void insert_barriers(Statements& statements);

}  // namespace ganglion::cuda
