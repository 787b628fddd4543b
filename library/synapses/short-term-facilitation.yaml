# Markram, Wang and Tsodyks 1998, "Differential signaling via the same axon of neocortical pyramidal neurons", PNAS 95.
format: 1
name: ShortTermFacilitation
type: Synapses
help: Synapses with a store as in ShortTermDepression, of which each spike of a burst releases a larger share.
constants:
  release: {default: 0.1, min: 0, max: 1, help: the share of the store that a lone spike releases}
  tau_recovery: {default: 100, min: 0, help: the time constant in ms with which the store refills}
  tau_facilitation: {default: 1000, min: 0, help: the time constant in ms with which the share falls back}
dt: 0.1
traces:
  store: {tau: tau_recovery, rest: 1}
  share: tau_facilitation
on_pre: |
  share += release * (1 - share)
  output *= share * store
  store -= share * store
