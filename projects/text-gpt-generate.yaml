# Writes on from a prompt with the weights of text-gpt.yaml. Give both the same data.file, which holds the alphabet.
#   ganglion run projects/text-gpt.yaml --save gpt.safetensors
#   ganglion run projects/text-gpt-generate.yaml --load gpt.safetensors --set 'prompt.text=The boy '
# Without those weights it writes gibberish. In the editor, load them with "Load weights" in the menu Run.
format: 1
name: Text from a character transformer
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
      embed: {type: Dense, units: 128, use_bias: false, inputs: letter}
      blocks:
        type: Stack
        count: 4
        inputs: {x: embed}
        nodes:  # they see as many characters as a window of the training had
          block: {type: TransformerBlock, heads: 4, hidden: 512, causal: true, rotary: true, memory: 64, inputs: x}
      norm: {type: LayerNorm, inputs: blocks}
      out: {type: Dense, inputs: {input: norm, like: data}}
  next: {type: Sample, temperature: 0.7, inputs: net/out}
editor:
  speed_limit: 20
  pinned: [next.temperature, prompt.text]
  observers:
    Written: {kind: text}
    Scores: {kind: raster, blocks: [net/out.output]}
