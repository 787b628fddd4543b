# Song, Miller and Abbott 2000, "Competitive Hebbian learning through spike-timing-dependent synaptic plasticity",
# Nature Neuroscience 3. `nearest` pairs spikes as Masquelier, Guyonneau and Thorpe 2008 do.
format: 1
name: STDP
type: Synapses
help: Synapses that grow when a spike arrives just before their target fires, and shrink when it arrives just after.
constants:
  w_min: {default: 0, help: the lowest weight}
  w_max: {help: the highest weight}
  potentiation:
    default: 0.01 * (w_max - w_min)
    help: what a weight gains if its target fires just as a spike arrives
  depression: {default: 1.05 * potentiation, help: what it loses if a spike arrives just after its target fired}
  tau_pre: {default: 20, min: 0, help: the time constant in ms with which the gain falls as the gap grows}
  tau_post: {default: 20, min: 0, help: the same for the loss}
  nearest: {default: false, help: "whether only a pair with no other spike between them counts, and not every pair"}
dt: 0.1
traces:
  pre_trace: tau_pre
  post_trace: tau_post
on_pre: |
  weight = clamp(weight - post_trace, w_min, w_max)
  pre_trace = where(nearest, 0, pre_trace) + potentiation
  post_trace = where(nearest, 0, post_trace)
on_post: |
  weight = clamp(weight + pre_trace, w_min, w_max)
  post_trace = where(nearest, 0, post_trace) + depression
  pre_trace = where(nearest, 0, pre_trace)
