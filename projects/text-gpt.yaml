# A small transformer learns to predict the next character. Its loss is in nats a character.
#   ganglion run projects/text-gpt.yaml --evaluate --set data.file=book.txt --save gpt.safetensors
# The story that comes with it is so short that the network learns it by heart, which its test loss shows.
# text-gpt-generate.yaml writes on with the saved weights.
format: 1
name: Character transformer
seed: 1
steps: 2000
nodes:
  data: {type: Text, file: ferry.txt, window: 64, batch: 12, held_out: 0.1}
  net:
    type: Network
    optimizer: adamw
    rate: 0.002
    schedule: cosine
    warmup_steps: 100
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
      out: {type: Dense, inputs: {input: norm, like: data}}  # a unit for each symbol of the text
      loss: {type: Loss, kind: softmax_cross_entropy, inputs: [out, data.targets]}
editor:
  topic: Text and sequences
  view: net
  pinned: [net.rate]
  previews: [net/loss.accuracy]
  observers:
    Loss: {kind: plot, blocks: [net/loss.value], smoothing: 0.8, size: [240, 290]}
    Text: {kind: text, blocks: [data.targets], size: [500, 290]}
    Predicted: {kind: text, blocks: [net/loss.prediction], size: [500, 290]}
