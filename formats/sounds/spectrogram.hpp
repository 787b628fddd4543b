// The power in each frequency of a sound over time, with the conventions that docs/data.md lists.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace ganglion {

struct SpectrogramOptions {
  int fft_size;
  int hop;
  int mel_bands;  // 0 keeps the frequencies as they are
  bool in_decibels;
};

class Spectrogram {
 public:
  // Throws an InputError if a mel band would hold no frequency.
  Spectrogram(const SpectrogramOptions& options, int sample_rate);

  std::int64_t frames(std::int64_t samples) const { return (samples - options_.fft_size % 2) / options_.hop + 1; }
  int features() const { return options_.mel_bands > 0 ? options_.mel_bands : options_.fft_size / 2 + 1; }
  float silence() const { return level(0); }

  // Writes frames × features values.
  void compute(std::span<const float> samples, float* result) const;

 private:
  using Complex = std::complex<double>;

  struct Band {
    std::size_t first = 0;  // frequency
    std::vector<double> weights;
  };

  void add_mel_bands(int sample_rate);
  void transform(const double* values, std::size_t stride, Complex* result, Complex* scratch) const;
  float level(double power) const;

  SpectrogramOptions options_;
  std::vector<Complex> roots_;  // of unity, clockwise
  std::vector<Band> bands_;
};

}  // namespace ganglion
