# The board holds 1 for a mark of the player who moves next, and -1 for one of the other player.
format: 1
name: TicTacToe
help: >
  Tic-tac-toe. An action is a cell, counted row by row, and only free cells are legal. The player to move sees its own
  marks and then the other's. A win earns 1 and a draw 0, and a loss or an illegal move -1.
constants:
  self_play:
    default: true
    help: whether the agent plays both sides; otherwise a rival moves at random, and begins half of the games
actions: 9
limit: 9
state:
  board: where(self_play, 0, 0 - one_hot(floor(18 * uniform()), 9))
definitions: |
  square = reshape(board, [3, 3])
  lines = concat([sum(square, axis=0), sum(square, axis=1), stack([sum(board[::4]), sum(board[2:7:2])])])
  marks = sum(abs(board))
code: |
  move = one_hot(action, 9) * (board == 0)
  cheats = sum(move) == 0
  board += move
  wins = amax(lines) == 3

  answers = not (self_play or wins or cheats or marks == 9)
  board -= answers * one_hot(argmax(where(board == 0, uniform(board), -1)), 9)
  loses = cheats or amin(lines) == -3

  reward = wins - loses
  terminal = wins or loses or marks == 9
  opponent = self_play
  board = where(self_play, 0 - board, board)
observe: |
  observation = [board == 1, board == -1]
  legal = board == 0

  # For the picture. The crosses are the first player's in self-play, and else the agent's.
  crosses = where(self_play and marks % 2, -board, board)
  x = arange(9) % 3
  y = arange(9) // 3
picture:
  size: [96, 96]
  x: [-0.5, 2.5]
  y: [2.5, -0.5]
  background: [0.08, 0.12, 0.2]
  shapes:
    - {line: [0.5 + arange(2), -0.4, 0.5 + arange(2), 2.4], width: 0.04, colour: 0.5}
    - {line: [-0.4, 0.5 + arange(2), 2.4, 0.5 + arange(2)], width: 0.04, colour: 0.5}
    - {line: [x - 0.25, y - 0.25, x + 0.25, y + 0.25], width: 0.12, colour: [1, 0.45, 0.3], opacity: crosses == 1}
    - {line: [x - 0.25, y + 0.25, x + 0.25, y - 0.25], width: 0.12, colour: [1, 0.45, 0.3], opacity: crosses == 1}
    - {circle: [x, y, 0.33], colour: [0.3, 0.7, 0.9], opacity: crosses == -1}
    - {circle: [x, y, 0.21], colour: [0.08, 0.12, 0.2], opacity: crosses == -1}
