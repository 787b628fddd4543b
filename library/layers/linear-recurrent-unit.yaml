# Orvieto et al. 2023, "Resurrecting Recurrent Neural Networks for Long Sequences", arXiv:2303.06349. Each cell is a
# complex number, which every time step shrinks and turns. The input's scale, gamma, follows the radius here, where the
# paper starts it so and then trains it.
format: 1
name: LinearRecurrentUnit
help: A linear recurrent layer that stays stable over long sequences. Put a nonlinear layer after it.
ports:
  x: "[batch, time, features] for whole sequences, or [batch, features] for one time step a step"
  reset: {optional: true, help: "a signal, or one for each row, that clears the state before the step"}
constants:
  cells: {default: 64, min: 1, whole: true, help: the number of complex values in the state}
  units: {default: cells, help: the width of the output}
  min_radius: {default: 0.4, min: 0.0001, max: 0.9999, help: the least share of its value that a cell keeps at first}
  max_radius: {default: 0.99, min: 0.0001, max: 0.9999, help: the largest such share}
  max_phase: {default: 6.283, min: 0.0001, help: the largest angle by which a cell turns at first}
sequences: auto
weights:
  nu_log:
    shape: [cells]
    start: log(-0.5 * log(min_radius ** 2 + uniform() * (max_radius ** 2 - min_radius ** 2)))
  theta_log:
    shape: [cells]
    start: log(max_phase * max(uniform(), 0.0001))
  B_re: {shape: [width(x), cells], start: normal() / sqrt(2 * width(x))}
  B_im: {shape: [width(x), cells], start: normal() / sqrt(2 * width(x))}
  C_re: {shape: [cells, units], start: normal() / sqrt(cells)}
  C_im: {shape: [cells, units], start: normal() / sqrt(cells)}
  D: {shape: [width(x), units]}
state:
  re: {shape: [cells]}
  im: {shape: [cells]}
code: |
  nu = exp(nu_log)
  lambda_re = exp(-nu) * cos(exp(theta_log))
  lambda_im = exp(-nu) * sin(exp(theta_log))
  gamma = sqrt(-expm1(-2 * nu))
  turned = lambda_re * re - lambda_im * im
  im = lambda_re * im + lambda_im * re + gamma * (x @ B_im)
  re = turned + gamma * (x @ B_re)
  y = re @ C_re - im @ C_im + x @ D
outputs:
  y: the real part of a linear map of the state, plus one of the input
