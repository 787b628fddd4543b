# Tsodyks and Markram 1997, "The neural code between neocortical pyramidal neurons depends on neurotransmitter release
# probability", PNAS 94. What is released becomes inactive at once.
format: 1
name: ShortTermDepression
type: Synapses
help: Synapses that tire. A spike releases a share of a slowly refilling store, and delivers that times the weight.
constants:
  release: {default: 0.5, min: 0, max: 1, help: the share of the store that a spike releases}
  tau_recovery: {default: 800, min: 0, help: the time constant in ms with which the store refills}
dt: 0.1
traces:
  store: {tau: tau_recovery, rest: 1}
on_pre: |
  output *= release * store
  store -= release * store
