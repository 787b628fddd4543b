# The squid's axon, in millivolts and milliseconds. The small terms keep the rates of m and n from being 0 / 0.
format: 1
name: 10,000 Hodgkin-Huxley neurons, by Runge-Kutta
seed: 1
steps: 1000
nodes:
  data: {type: Dataset, random_rows: 200, shape: [1], batch: 1, shuffle: false}
  model:
    type: Equations
    inputs: {x: data}
    constants: {count: 10000}
    weights:
      drive: {shape: [count], start: 15 * uniform(), learn: false}
    state:
      v: {shape: [count], start: -65}
      m: {shape: [count], start: 0.05}
      h: {shape: [count], start: 0.6}
      n: {shape: [count], start: 0.32}
    derivatives:
      v: drive + x - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.4)
      m: 0.1 * (abs(v + 40) + 1e-6) / (abs(expm1(-(v + 40) / 10)) + 1e-7) * (1 - m) - 4 * exp(-(v + 65) / 18) * m
      h: 0.07 * exp(-(v + 65) / 20) * (1 - h) - sigmoid((v + 35) / 10) * h
      n: 0.01 * (abs(v + 55) + 1e-6) / (abs(expm1(-(v + 55) / 10)) + 1e-7) * (1 - n) - 0.125 * exp(-(v + 65) / 80) * n
    dt: 0.025
    method: rk4
    code: fired = v > 0
    outputs: [fired]
