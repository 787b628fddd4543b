#include "engine/cuda/codegen/kernel_ir.hpp"

#include <utility>

namespace ganglion::cuda {

void Code::declare(std::string type, std::string name, std::string value) {
  add({Declaration{std::move(type), std::move(name), std::move(value)}});
}

void Code::load(std::string target, std::string source, MemoryAccess access) {
  access.writes = false;
  add({Assignment{std::move(target), std::move(source)}, {access}});
}

void Code::store(std::string target, std::string value, MemoryAccess access) {
  access.writes = true;
  add({Assignment{std::move(target), std::move(value)}, {access}});
}

void Code::call(std::string function, std::vector<std::string> arguments, Accesses accesses) {
  add({FunctionCall{std::move(function), std::move(arguments)}, std::move(accesses)});
}

void Code::barrier(SyncScope scope) {
  if (scope > SyncScope::thread) add({Barrier{scope}});
}

void Code::if_uniform(std::string test, const Body& body, Accesses reads) {
  nest({Condition{std::move(test)}, std::move(reads)}, body);
}

void Code::append(const Code& code) {
  statements_.insert(statements_.end(), code.statements_.begin(), code.statements_.end());
}

void Code::nest(Statement statement, const Body& body) {
  Statements outer = std::exchange(statements_, {});
  body();
  statement.body = std::exchange(statements_, std::move(outer));
  if (!statement.body.empty()) add(std::move(statement));
}

std::string Symbols::add(Kind kind, std::string hint) {
  symbols_.push_back({kind, std::move(hint)});
  return "$" + std::to_string(symbols_.size() - 1);
}

}  // namespace ganglion::cuda
