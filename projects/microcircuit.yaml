# The 77,169 neurons and 299 million synapses under a square millimetre of cortex. This is the model of Potjans and
# Diesmann 2014 at full scale. It needs several GB of memory, and is meant for a GPU. A step is 0.1 ms.
#   ganglion run projects/microcircuit.yaml --print rate.populations
# Each of the four layers has an excitatory and an inhibitory population. They are ranges of one node, which is fastest.
format: 1
name: Cortical microcircuit
seed: 1
steps: 50000
nodes:
  synapses:
    type: Synapses
    units: 77169
    inputs: {pre: cells}
    constants: {J: 3.512, g: 4}  # J is 87.8 pA times the membrane's 40 MΩ, and lifts the voltage by 0.15 mV
    ranges:
      L23E: [0, 20683]
      L23I: [20683, 26517]
      L4E: [26517, 48432]
      L4I: [48432, 53911]
      L5E: [53911, 58761]
      L5I: [58761, 59826]
      L6E: [59826, 74221]
      L6I: [74221, 77169]
    weight: J * (1 + 0.1 * normal())
    delay: max(1, 15 + 7.5 * normal())
    # The paper gives the chance p that a pair is connected. A count is log(1 - p) / log(1 - 1 / pairs).
    projections:
      L23E-L23E: {from: L23E, to: L23E, count: 45499806}
      L23E-L23I: {from: L23E, to: L23I, count: 17443694}
      L23E-L4E: {from: L23E, to: L4E, count: 3503670}
      L23E-L4I: {from: L23E, to: L4I, count: 8114254}
      L23E-L5E: {from: L23E, to: L5E, count: 10613575}
      L23E-L5I: {from: L23E, to: L5I, count: 1241436}
      L23E-L6E: {from: L23E, to: L6E, count: 4681225}
      L23E-L6I: {from: L23E, to: L6I, count: 2260836}
      L23I-L23E: {from: L23I, to: L23E, count: 22323577, weight: -g * J * (1 + 0.1 * normal()),
                  delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L23I: {from: L23I, to: L23I, count: 5018763, weight: -g * J * (1 + 0.1 * normal()),
                  delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L4E: {from: L23I, to: L4E, count: 756562, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L4I: {from: L23I, to: L4I, count: 92832, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L5E: {from: L23I, to: L5E, count: 1817058, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L5I: {from: L23I, to: L5I, count: 169424, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L6E: {from: L23I, to: L6E, count: 556108, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L23I-L6I: {from: L23I, to: L6I, count: 17207, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L4E-L23E: {from: L4E, to: L23E, count: 20253647, weight: 2 * J * (1 + 0.1 * normal())}
      L4E-L23I: {from: L4E, to: L23I, count: 4105338}
      L4E-L4E: {from: L4E, to: L4E, count: 24482849}
      L4E-L4I: {from: L4E, to: L4I, count: 9933538}
      L4E-L5E: {from: L4E, to: L5E, count: 5507804}
      L4E-L5I: {from: L4E, to: L5I, count: 607667}
      L4E-L6E: {from: L4E, to: L6E, count: 6727570}
      L4E-L6I: {from: L4E, to: L6I, count: 220033}
      L4I-L23E: {from: L4I, to: L23E, count: 9670918, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L23I: {from: L4I, to: L23I, count: 1690074, weight: -g * J * (1 + 0.1 * normal()),
                 delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L4E: {from: L4I, to: L4E, count: 17413576, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L4I: {from: L4I, to: L4I, count: 5223272, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L5E: {from: L4I, to: L5E, count: 151900, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L5I: {from: L4I, to: L5I, count: 12851, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L6E: {from: L4I, to: L6E, count: 1320234, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L4I-L6I: {from: L4I, to: L6I, count: 8078, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L5E-L23E: {from: L5E, to: L23E, count: 3293578}
      L5E-L23I: {from: L5E, to: L23I, count: 2221213}
      L5E-L4E: {from: L5E, to: L4E, count: 714524}
      L5E-L4I: {from: L5E, to: L4I, count: 87836}
      L5E-L5E: {from: L5E, to: L5E, count: 2040738}
      L5E-L5I: {from: L5E, to: L5I, count: 319602}
      L5E-L6E: {from: L5E, to: L6E, count: 4112225}
      L5E-L6I: {from: L5E, to: L6I, count: 401638}
      L5I-L4E: {from: L5I, to: L4E, count: 7003, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L5I-L5E: {from: L5I, to: L5E, count: 2407889, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L5I-L5I: {from: L5I, to: L5I, count: 430444, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L5I-L6E: {from: L5I, to: L6E, count: 305029, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L5I-L6I: {from: L5I, to: L6I, count: 25218, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L6E-L23E: {from: L6E, to: L23E, count: 2271404}
      L6E-L23I: {from: L6E, to: L23I, count: 353461}
      L6E-L4E: {from: L6E, to: L4E, count: 14624432}
      L6E-L4I: {from: L6E, to: L4I, count: 8810905}
      L6E-L5E: {from: L6E, to: L5E, count: 1438969}
      L6E-L5I: {from: L6E, to: L5I, count: 132414}
      L6E-L6E: {from: L6E, to: L6E, count: 8372649}
      L6E-L6I: {from: L6E, to: L6I, count: 2888426}
      L6I-L6E: {from: L6I, to: L6E, count: 10827677, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
      L6I-L6I: {from: L6I, to: L6I, count: 1354320, weight: -g * J * (1 + 0.1 * normal()),
                delay: "max(1, 7.5 + 3.75 * normal())"}
  outside:  # how many neurons elsewhere in the brain reach each neuron
    type: Equations
    weights:
      sources:
        shape: [1, 77169]
        learn: false
        start: >-
          concat([1600 * ones(20683), 1500 * ones(5834), 2100 * ones(21915), 1900 * ones(5479),
          2000 * ones(4850), 1900 * ones(1065), 2900 * ones(14395), 2100 * ones(2948)])
    outputs: [sources]
  noise: {type: PoissonInput, units: 77169, rate: 8, weight: 3.512, inputs: {sources: outside}}
  cells:
    type: CurrentLIF
    units: 77169
    tau: 10
    tau_synapse: 0.5
    v_rest: -65
    v_threshold: -50
    refractory: 2
    v_start: -72
    v_spread: 16
    inputs: {input: synapses, background: noise}
  rate: {type: FiringRate, sizes: [20683, 5834, 21915, 5479, 4850, 1065, 14395, 2948], inputs: cells}
editor:
  topic: Spiking networks
  speed_limit: 5000
  observers:
    Spikes:
      kind: spikes
      blocks: [cells.spikes]
      last: 2000
      sizes: [20683, 5834, 21915, 5479, 4850, 1065, 14395, 2948]
      size: [700, 480]
    Connections: {kind: connections, blocks: [synapses.matrix]}
