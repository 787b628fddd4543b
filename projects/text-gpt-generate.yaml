# A transformer writes while it learns a story. Its gibberish turns into words within a thousand steps.
# In each step `net` learns from a batch, and `writer` uses the same weights for one more character. To write on from a
# prompt with the finished weights of text-gpt.yaml, give both the same data.file, which holds the alphabet.
#   ganglion run projects/text-gpt.yaml --save gpt.safetensors
#   ganglion run projects/text-gpt-generate.yaml --load gpt.safetensors --set net.learn=false --set 'prompt.text=The boy '
format: 1
name: Text from a character transformer
seed: 1
steps: 1000
nodes:
  data: {type: Text, file: ferry.txt, window: 64, batch: 4}
  net:
    type: Network
    optimizer: adamw
    rate: 0.001
    warmup_steps: 50
    clip_norm: 1
    nodes:
      embed: {type: Dense, units: 128, use_bias: false, inputs: data}
      blocks:
        type: Stack
        count: 4
        inputs: {x: embed}
        nodes:
          block: {type: TransformerBlock, heads: 4, hidden: 512, causal: true, rotary: true, inputs: x}
      norm: {type: LayerNorm, inputs: blocks}
      out: {type: Dense, inputs: {input: norm, like: data}}
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
  last: {type: Delay, shape: [1, 1], inputs: next}
  prompt: {type: Prompt, text: "The river ", inputs: [last, data.alphabet]}
  output: {type: Print, inputs: [prompt, data.alphabet]}
  letter: {type: OneHot, inputs: prompt}
  writer:
    type: Group
    share: net
    nodes:
      embed: {type: Dense, units: 128, use_bias: false, inputs: letter}
      blocks:
        type: Stack
        count: 4
        inputs: {x: embed}
        nodes:  # they see as many characters as a window of the training has
          block: {type: TransformerBlock, heads: 4, hidden: 512, causal: true, rotary: true, memory: 64, inputs: x}
      norm: {type: LayerNorm, inputs: blocks}
      out: {type: Dense, inputs: {input: norm, like: data}}
  next: {type: Sample, temperature: 0.5, inputs: writer/out}
editor:
  topic: Text and sequences
  speed_limit: 200
  pinned: [next.temperature, net.learn]
  observers:
    Written: {kind: text, size: [560, 290]}
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.8}
    Scores: {kind: raster, blocks: [writer/out.output]}
