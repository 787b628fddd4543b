#pragma once

#include "engine/model/flow.hpp"
#include "tasks/data/random.hpp"

namespace ganglion::tasks {

// The most that an image is changed by. Angles are in radians.
struct ImageChanges {
  int shift = 0;
  bool flip = false;
  float rotate = 0;
  float zoom = 0;
  float shear = 0;

  bool interpolates() const { return rotate > 0 || zoom > 0 || shear > 0; }
  bool any() const { return shift > 0 || flip || interpolates(); }
};

// Wherever something may learn from it, moves each image and then adds noise. Otherwise it copies.
struct Augment {
  Flow input;
  Flow output;
  ImageChanges changes;
  RandomStream map_stream;
  BlockRef maps;  // empty without changes
  float deviation = 0;
  RandomStream noise_stream;
  BlockRef noise;  // empty without a deviation
  BlockRef moved;  // what the noise is added to, or the output if there is none

  void forward(Commands& commands) const;
  void backward(Commands& commands) const;
};

}  // namespace ganglion::tasks
