# An agent learns tic-tac-toe by playing both sides. `score` is the share of games that one side wins, which falls as they
# learn to draw. The second command measures it against a rival that moves at random.
#   ganglion run projects/tictactoe-ppo.yaml --track score.output --save player.safetensors
#   ganglion run projects/tictactoe-ppo.yaml --load player.safetensors --steps 0 --evaluate --set world.self_play=false
format: 1
name: Tic-tac-toe by self-play
seed: 1
steps: 8000
nodes:
  world: {type: TicTacToe, copies: 64, drawn: 1, inputs: agent}
  agent: {type: PPO, inputs: world, steps: 16, rate: 0.003, schedule: linear, entropy_weight: 0.2, normalize_observations: false, normalize_rewards: false}
  score: {type: EpisodeAverage, inputs: [world.reward, world.done]}
editor:
  topic: Agents
  pinned: [agent.rate]
  previews: [world.picture, score.output]
  observers:
    World: {kind: picture, blocks: [world.picture]}
    Score: {kind: plot, blocks: [score.output]}
    Entropy: {kind: plot, blocks: [agent.entropy]}
  positions:
    world: [0, 0]
    score: [330, 190]
    agent: [330, -30]
