# Writes on from a prompt with the weights of text-lstm.yaml. Give both the same data.file, which holds the alphabet.
#   ganglion run projects/text-lstm.yaml --save lstm.safetensors
#   ganglion run projects/text-generate.yaml --load lstm.safetensors --set 'prompt.text=The boy ' --set next.temperature=0.5
# Without those weights it writes gibberish. In the editor, load them with "Load weights" in the menu Run.
format: 1
name: Text from a character LSTM
seed: 1
steps: 500
nodes:
  data: {type: Text, file: ferry.txt}
  last: {type: Delay, shape: [1, 1], inputs: next}
  prompt: {type: Prompt, text: "The river ", inputs: [last, data.alphabet]}
  output: {type: Print, inputs: [prompt, data.alphabet]}
  letter: {type: OneHot, inputs: prompt}
  net:
    type: Network
    learn: false
    nodes:
      cell: {type: LSTM, cells: 128, inputs: letter}
      out: {type: Dense, inputs: {input: cell, like: data}}
  next: {type: Sample, temperature: 0.7, inputs: net/out}
editor:
  speed_limit: 20
  pinned: [next.temperature, prompt.text]
  observers:
    Written: {kind: text}
    Cells: {kind: raster, blocks: [net/cell.output]}
    Scores: {kind: raster, blocks: [net/out.output]}
