# Izhikevich 2007, "Solving the Distal Reward Problem through Linkage of STDP and Dopamine Signaling", Cerebral Cortex
# 17, without its steady level of dopamine. The weight changes at the rate eligibility * dopamine / tau_dopamine.
#
# Between two events both factors only decay, so all the change that is still to come is known: it is `promised`. At
# its next event, a synapse adds the part of that which has come since. So it needs no work in between.
format: 1
name: RewardSTDP
type: Synapses
help: Synapses that remember the timing of spikes as STDP does, but change their weights only when a reward follows.
constants:
  w_min: {default: 0, help: the lowest weight}
  w_max: {help: the highest weight}
  potentiation:
    default: 0.01 * (w_max - w_min)
    help: the eligibility that a synapse gains if its target fires just as a spike arrives
  depression: {default: 1.5 * potentiation, help: what it loses if a spike arrives just after its target fired}
  tau_pre: {default: 20, min: 0, help: the time constant in ms with which the gain falls as the gap grows}
  tau_post: {default: 20, min: 0, help: the same for the loss}
  tau_eligibility: {default: 1000, min: 0, help: the time constant in ms with which the eligibility fades}
  tau_dopamine: {default: 200, min: 0, help: the time constant in ms over which a reward acts}
dt: 0.1
traces:
  pre_trace: tau_pre
  post_trace: tau_post
  eligibility: tau_eligibility
  dopamine: tau_dopamine
  promised: {tau: inf}
on_pre: |
  share = dopamine / (1 + tau_dopamine / tau_eligibility)
  weight = clamp(weight + (promised - eligibility * share), w_min, w_max)
  output = weight * pre
  pre_trace += potentiation
  eligibility -= post_trace
  promised = eligibility * share
on_post: |
  share = dopamine / (1 + tau_dopamine / tau_eligibility)
  weight = clamp(weight + (promised - eligibility * share), w_min, w_max)
  post_trace += depression
  eligibility += pre_trace
  promised = eligibility * share
on_reward: |
  share = eligibility / (1 + tau_dopamine / tau_eligibility)
  weight = clamp(weight + (promised - dopamine * share), w_min, w_max)
  dopamine += reward
  promised = dopamine * share
