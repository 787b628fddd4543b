// cuDNN's graph API is a tree of descriptors with typed attributes.
#pragma once

#include <cudnn.h>

#include <memory>
#include <vector>

#include "engine/cuda/libraries/library.hpp"

namespace ganglion::cuda {

struct Cudnn {
  Library library{"libcudnn.so." + std::to_string(CUDNN_MAJOR)};
  GANGLION_IMPORT(cudnnCreate);
  GANGLION_IMPORT(cudnnDestroy);
  GANGLION_IMPORT(cudnnSetStream);
  GANGLION_IMPORT(cudnnGetErrorString);
  GANGLION_IMPORT(cudnnBackendCreateDescriptor);
  GANGLION_IMPORT(cudnnBackendDestroyDescriptor);
  GANGLION_IMPORT(cudnnBackendSetAttribute);
  GANGLION_IMPORT(cudnnBackendGetAttribute);
  GANGLION_IMPORT(cudnnBackendFinalize);
  GANGLION_IMPORT(cudnnBackendExecute);
};

inline const Cudnn& cudnn() {
  static const Cudnn functions;
  return functions;
}

inline void check(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuDNN failed: ") + cudnn().cudnnGetErrorString(status) +
                           "; --skip-pass use_cudnn runs without it");
}

// Copies share one descriptor, which keeps those that it was given alive.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t kind) {
    void* made = nullptr;
    check(cudnn().cudnnBackendCreateDescriptor(kind, &made));
    handle_.reset(made, cudnn().cudnnBackendDestroyDescriptor);
  }

  void* handle() const { return handle_.get(); }

  template <class T>
  Descriptor& set_all(Name name, Type type, const std::vector<T>& values) {
    check(cudnn().cudnnBackendSetAttribute(handle(), name, type, std::ssize(values), values.data()));
    return *this;
  }

  template <class T>
  Descriptor& set(Name name, Type type, T value) {
    return set_all(name, type, std::vector<T>{value});
  }

  Descriptor& set(Name name, const std::vector<std::int64_t>& values) {
    return set_all(name, CUDNN_TYPE_INT64, values);
  }

  Descriptor& link(Name name, const Descriptor& other) {
    parts_.push_back(other);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.handle());
  }

  // Fills `values`, and cuts it to the number that there are.
  template <class T>
  std::vector<T> get(Name name, Type type, std::vector<T> values) const {
    std::int64_t count = 0;
    check(cudnn().cudnnBackendGetAttribute(handle(), name, type, std::ssize(values), &count, values.data()));
    values.resize(std::min<std::size_t>(count, values.size()));
    return values;
  }

  bool try_finish() const { return cudnn().cudnnBackendFinalize(handle()) == CUDNN_STATUS_SUCCESS; }

  Descriptor& finish() {
    check(cudnn().cudnnBackendFinalize(handle()));
    return *this;
  }

 private:
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> handle_;
};

}  // namespace ganglion::cuda
