#include "formats/sounds/spectrogram.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"

namespace ganglion {

Spectrogram::Spectrogram(const SpectrogramOptions& options, int sample_rate) : options_(options) {
  for (int index = 0; index < options.fft_size; ++index)
    roots_.push_back(std::polar(1.0, -2 * std::numbers::pi * index / options.fft_size));
  if (options.mel_bands > 0) {
    add_mel_bands(sample_rate);
  } else {
    while (std::ssize(bands_) < features()) bands_.push_back({bands_.size(), {1.0}});
  }
}

// Triangles of height 1, whose corners are evenly spaced in log(1 + f / 700 Hz).
void Spectrogram::add_mel_bands(int sample_rate) {
  constexpr double knee = 700;
  const double spacing = static_cast<double>(sample_rate) / options_.fft_size;
  const auto corner = [&](int index) {
    return knee * std::expm1(std::log1p(sample_rate / 2.0 / knee) * index / (options_.mel_bands + 1.0)) / spacing;
  };
  for (int index = 0; index < options_.mel_bands; ++index) {
    const double low = corner(index);
    const double peak = corner(index + 1);
    const double high = corner(index + 2);
    const int first = static_cast<int>(low) + 1;
    Band band{static_cast<std::size_t>(first), {}};
    for (int place = first; place < high && place <= options_.fft_size / 2; ++place)
      band.weights.push_back(std::min((place - low) / (peak - low), (high - place) / (high - peak)));
    if (band.weights.empty()) {
      refuse("at {} Hz, mel band {} of {} would hold no frequency; lower 'mel_bands', or raise 'fft_size'", sample_rate,
             index + 1, options_.mel_bands);
    }
    bands_.push_back(std::move(band));
  }
}

// Cooley and Tukey's transform of every `stride`th value, for a size with any factors.
void Spectrogram::transform(const double* values, std::size_t stride, Complex* result, Complex* scratch) const {
  const std::size_t all = roots_.size();
  const std::size_t size = all / stride;
  std::size_t parts = 2;
  while (size % parts != 0) ++parts;
  const std::size_t each = size / parts;
  for (std::size_t part = 0; part < parts; ++part) {
    if (each == 1) {
      scratch[part] = values[part * stride];
    } else {
      transform(values + part * stride, stride * parts, scratch + part * each, result + part * each);
    }
  }
  for (std::size_t index = 0, within = 0; index < size; ++index, within = within + 1 == each ? 0 : within + 1) {
    Complex sum = scratch[within];
    for (std::size_t part = 1, turn = 0; part < parts; ++part) {
      turn += index * stride;
      if (turn >= all) turn -= all;
      sum += roots_[turn] * scratch[part * each + within];
    }
    result[index] = sum;
  }
}

float Spectrogram::level(double power) const {
  constexpr double least_power = 1e-10;
  return static_cast<float>(options_.in_decibels ? 10 * std::log10(std::max(power, least_power)) : power);
}

void Spectrogram::compute(std::span<const float> samples, float* result) const {
  const int size = options_.fft_size;
  std::vector<double> windowed(size);
  std::vector<Complex> spectrum(size);
  std::vector<Complex> scratch(size);
  for (std::int64_t frame = 0; frame < frames(std::ssize(samples)); ++frame) {
    for (int index = 0; index < size; ++index) {
      const std::int64_t place = frame * options_.hop - size / 2 + index;
      const double hann = (1 - roots_[index].real()) / 2;
      windowed[index] = place >= 0 && place < std::ssize(samples) ? hann * samples[place] : 0;
    }
    transform(windowed.data(), 1, spectrum.data(), scratch.data());
    for (const Band& band : bands_) {
      double power = 0;
      for (std::size_t place = band.first; const double weight : band.weights)
        power += weight * std::norm(spectrum[place++]);
      *result++ = level(power);
    }
  }
}

}  // namespace ganglion
