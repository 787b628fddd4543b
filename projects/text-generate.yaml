# An LSTM writes while it learns a story. Its gibberish turns into words within a thousand steps.
# In each step `net` learns from a batch, and `writer` uses the same weights for one more character. To write on from a
# prompt with the finished weights of text-lstm.yaml, give both the same data.file, which holds the alphabet.
#   ganglion run projects/text-lstm.yaml --save lstm.safetensors
#   ganglion run projects/text-generate.yaml --load lstm.safetensors --set net.learn=false --set 'prompt.text=The boy '
format: 1
name: Text from a character LSTM
seed: 1
steps: 1500
nodes:
  data: {type: Text, file: ferry.txt, window: 32, batch: 16}
  net:
    type: Network
    optimizer: adam
    rate: 0.006
    warmup_steps: 50
    nodes:
      cell: {type: LSTM, cells: 128, inputs: data}
      out: {type: Dense, inputs: {input: cell, like: data}}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
  last: {type: Delay, shape: [1, 1], inputs: next}
  prompt: {type: Prompt, text: "The river ", inputs: [last, data.alphabet]}
  output: {type: Print, inputs: [prompt, data.alphabet]}
  letter: {type: OneHot, inputs: prompt}
  writer:
    type: Group
    share: net
    nodes:
      cell: {type: LSTM, cells: 128, inputs: letter}
      out: {type: Dense, inputs: {input: cell, like: data}}
  next: {type: Sample, temperature: 0.5, inputs: writer/out}
editor:
  topic: Text and sequences
  speed_limit: 200
  pinned: [next.temperature, net.learn]
  observers:
    Written: {kind: text, size: [560, 290]}
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.8}
    Cells: {kind: raster, blocks: [writer/cell.output]}
